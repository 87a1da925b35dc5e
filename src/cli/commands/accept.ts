import { createInterface } from "node:readline/promises";
import { isatty } from "node:tty";
import { accept, held } from "../../index.js";
import { stateDirFrom } from "../shared/config.js";
import { printHeldChange } from "../shared/diffs.js";
import type { Flags } from "../shared/flags.js";
import { printJson, STDOUT } from "../shared/output.js";
import { printAccepted } from "../shared/accepted.js";
import { splitRunOperand } from "../shared/run-operand.js";

export async function main(flags: Flags, operands: string[]): Promise<number> {
  const stateDir = await stateDirFrom(flags);
  const choice = splitRunOperand(operands);
  const found = await held(stateDir, choice);
  if (!flags.json) found.changes.forEach(printHeldChange);
  if (flags["dry-run"]) {
    if (flags.json) printJson(found);
    return 0;
  }
  const discard = !!flags.discard;
  const asks =
    !discard && !flags.json && isatty(0) && isatty(STDOUT) && !found.changes.some(({ outdated }) => outdated);
  if (asks && !(await isConfirmed())) return 1;
  const digests = found.changes.map(({ digest }) => digest);
  const result = await accept(stateDir, { ...choice, id: found.id, discard, digests });
  if (flags.json) printJson(result);
  else printAccepted(result, discard);
  return result.ok ? 0 : 1;
}

async function isConfirmed(): Promise<boolean> {
  const terminal = createInterface({ input: process.stdin, output: process.stdout, terminal: false });
  const closed = new Promise<string>((resolve) => terminal.once("close", () => resolve("")));
  const answer = await Promise.race([
    terminal.question("Install? Tools outside the cage will obey it. [y/N] "),
    closed,
  ]);
  terminal.close();
  return /^y(?:es)?$/i.test(answer.trim());
}
