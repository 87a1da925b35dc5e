import { undo } from "../../index.js";
import { stateDirFrom } from "../shared/config.js";
import type { Flags } from "../shared/flags.js";
import { printJson } from "../shared/output.js";
import { printWait } from "../shared/progress.js";
import { splitRunOperand } from "../shared/run-operand.js";
import { printUndone } from "../shared/undone.js";

export async function main(flags: Flags, operands: string[]): Promise<number> {
  const dryRun = !!flags["dry-run"];
  const options = { ...splitRunOperand(operands), force: !!flags.force, all: !!flags.all, dryRun, onWait: printWait };
  const result = await undo(await stateDirFrom(flags), options);
  if (flags.json) printJson(result);
  else printUndone(result, dryRun);
  return result.ok ? 0 : 1;
}
