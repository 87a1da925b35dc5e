import type { Cage } from "../../index.js";
import { absolute } from "../shared/arguments.js";
import { UsageError, type Flags } from "../shared/flags.js";
import { print, printJson, STDOUT } from "../shared/output.js";
import { patchFields, printPatch } from "../shared/patch-file.js";
import { withStateCage } from "../shared/state-cage.js";

const ACTIONS = ["create", "diff", "mark", "reset", "dispose"] as const;
type Action = (typeof ACTIONS)[number];

export async function main(flags: Flags, [word = "", id]: string[]): Promise<number> {
  const action = ACTIONS.find((each) => each === word);
  if (!action) {
    const message = `${JSON.stringify(word)} is none of ${ACTIONS.join(", ")}.`;
    throw new UsageError(message, { word, known: [...ACTIONS] });
  }
  if (action === "create") {
    const repo = flags.repo?.at(-1);
    if (repo === undefined || id !== undefined) throw new UsageError("Write: runcage checkout create --repo DIR");
    await withStateCage(flags, (cage) => create(cage, repo, flags));
    return 0;
  }
  if (id === undefined) throw new UsageError(`Name the checkout: runcage checkout ${action} ID`);
  const stray = ["repo", "ref"].find((name) => flags[name]);
  if (stray) throw new UsageError(`--${stray} is only for checkout create`);
  await withStateCage(flags, (cage) => use(cage, action, id, flags));
  return 0;
}

async function create(cage: Cage, repo: string, flags: Flags): Promise<void> {
  // If this command is killed meanwhile, nobody learns the id.
  const checkout = await cage.checkout({ repo: absolute(repo), ref: flags.ref?.at(-1), temporary: true });
  const { id, path, baseCommit } = checkout;
  await checkout.keep();
  if (flags.json) printJson({ id, path, baseCommit });
  else print(STDOUT, id);
}

async function use(cage: Cage, action: Exclude<Action, "create">, id: string, flags: Flags): Promise<void> {
  const checkout = await cage.checkout({ id });
  const { path, baseCommit } = checkout;
  const patch = await checkout[action]();
  if (flags.json) printJson({ id, path, baseCommit, ...(patch && patchFields(patch)) });
  else if (patch) printPatch(patch);
}
