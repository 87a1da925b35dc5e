import { undo, type UndoResult } from "../../index.js";
import { LEFT_OUT, shortPath } from "../shared/changes.js";
import { stateDirFrom } from "../shared/config.js";
import type { Flags } from "../shared/flags.js";
import { counted, print, printJson, STDERR, STDOUT } from "../shared/output.js";
import { splitRunOperand } from "../shared/run-operand.js";

const MOST_SHOWN = 20;

export async function main(flags: Flags, operands: string[]): Promise<number> {
  const result = await undo(await stateDirFrom(flags), { ...splitRunOperand(operands), force: !!flags.force });
  if (flags.json) printJson(result);
  else if (result.ok) printOutcome(result);
  else printRefusal(result);
  return result.ok ? 0 : 1;
}

function printOutcome({ id, restored, removed, kept, lost, savedAs }: UndoResult): void {
  if (savedAs || restored.length + removed.length > 0) {
    print(STDOUT, `Undid ${id}: ${counted(restored.length, "path")} restored, ${removed.length} removed.`);
    if (savedAs) print(STDOUT, `\`runcage undo ${savedAs}\` takes this back.`);
  } else {
    print(STDOUT, `Nothing to undo of ${id}: all that was saved is as it was before.`);
  }
  const where = (movedTo: string | undefined): string => (movedTo ? `; now ${shortPath(movedTo)}` : "");
  printList(
    "kept:",
    kept.map(({ path, reason, movedTo }) => `${shortPath(path)} (${LEFT_OUT[reason]}${where(movedTo)})`),
  );
  printList(
    "changed by the run, and never saved:",
    lost.map(({ path, reason }) => `${shortPath(path)} (${LEFT_OUT[reason]})`),
  );
}

function printRefusal({ id, ended, conflicts }: UndoResult): void {
  const cause = ended
    ? `these have changed since run ${id}:`
    : `the end of run ${id} was not recorded, so these may not all be its changes:`;
  printList(
    `nothing was undone, since ${cause}`,
    conflicts.map((path) => shortPath(path)),
  );
  print(STDERR, "Name the paths to undo, or add --force, which saves the present first.");
}

function printList(heading: string, items: string[]): void {
  if (items.length > 0) print(STDERR, "runcage: ", [heading, "yellow"]);
  for (const item of items.slice(0, MOST_SHOWN)) print(STDERR, `  ${item}`);
  if (items.length > MOST_SHOWN) print(STDERR, `  and ${counted(items.length - MOST_SHOWN, "other")}`);
}
