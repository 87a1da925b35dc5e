import { realpathSync } from "node:fs";
import { type Flags, UsageError } from "../shared/flags.js";
import { STDOUT, write } from "../shared/output.js";
import { SCRIPTS } from "../shell/scripts.js";

export async function main(_flags: Flags, [shell = ""]: string[]): Promise<number> {
  const script = SCRIPTS.get(shell);
  if (!script) throw new UsageError(`There is no script for ${JSON.stringify(shell)}. Name bash, zsh or fish.`);
  // By their whole paths: PATH may later lead into a project, where a run can put a program of either name.
  write(STDOUT, script([process.execPath, realpathSync(process.argv[1] as string)]));
  return 0;
}
