import { rmSync } from "node:fs";
import { join } from "node:path";
import { timeLine } from "../table.mjs";
import { medians } from "../timing.mjs";
import { makeTree } from "../world.mjs";

/** A checkout of a packed repository with 10,000 files, against a plain local clone. */
export async function measure({ world, rounds }) {
  const { home, project, sh, exec, cage: createCage } = world();
  makeTree(join(project, "packages"), 10_000, (at) => `line ${at}\n`.repeat(100));
  sh("git add -A; git -c gc.auto=0 commit -qm packages; git gc -q");
  const cage = await createCage({ profile: "tools" });
  const clone = join(home, "clone");
  let made;
  const ms = await medians(
    {
      checkout: async () => (made = await cage.checkout({ repo: project })),
      clone: () => exec(["git", "clone", "-q", "--no-hardlinks", project, clone]),
    },
    rounds(5),
    {
      async before() {
        await made?.dispose();
        rmSync(clone, { recursive: true, force: true });
      },
    },
  );
  await cage.close();
  return [timeLine("a checkout of 10,000 files", ms.checkout, ["git clone --no-hardlinks", ms.clone], 1.5)];
}
