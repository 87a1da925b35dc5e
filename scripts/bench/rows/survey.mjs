import { join } from "node:path";
import { root } from "../../common.mjs";
import { timeLine } from "../table.mjs";
import { medians } from "../timing.mjs";
import { makeTree, writeFiles } from "../world.mjs";

const PART = 100_000;
const PARTS = 10;

/** The helper's search for secrets, with the real name patterns, from its request to its reply. */
export async function measure({ world, rounds }) {
  const internals = await import(join(root, "build/bench/internals.mjs"));
  const { project, exec, sh } = world();
  const tree = join(project, "packages");
  makeTree(join(tree, "0"), PART);
  // Links are far quicker to make than files, and both contenders only list names.
  for (let part = 1; part < PARTS; part++) sh('cp -al packages/0 "packages/$1"', String(part));
  writeFiles(tree, { "0/part-7/.env": "KEY=made-up\n" });
  const session = new internals.Session(new internals.HelperBinary());
  session.addNames(internals.namePatterns(internals.loadPolicyData()));

  const compare = (path, count) => {
    const survey = async () => {
      const finds = await session.walk([{ path, mode: "names" }]);
      if (!finds.some((find) => find.path.endsWith("/.env"))) throw new Error("The survey missed the secret.");
    };
    const plain = async () => parseFloat(await exec([join(root, "build/bench/getdents"), path]));
    return medians({ survey, plain }, rounds(count));
  };
  const [small, large] = [await compare(join(tree, "0"), 30), await compare(tree, 5)];
  await session.close();
  return [
    timeLine("survey of 100,000 files", small.survey, ["getdents", small.plain], 1.25),
    timeLine("survey of 1,000,000 files", large.survey, ["getdents", large.plain], 1.25),
    timeLine("the same, for linearity", large.survey, ["ten times 100,000", small.survey * PARTS]),
  ];
}
