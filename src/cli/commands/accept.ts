import { createInterface } from "node:readline/promises";
import { isatty } from "node:tty";
import { structuredPatch } from "diff";
import { accept, held, type AcceptResult, type HeldChange } from "../../index.js";
import { shortPath } from "../shared/changes.js";
import { stateDirFrom } from "../shared/config.js";
import type { Flags } from "../shared/flags.js";
import { counted, print, printJson, STDERR, STDOUT } from "../shared/output.js";
import { splitRunOperand } from "../shared/run-operand.js";

const CONTEXT_LINES = 3;
/** The search for the shortest diff takes time by the square of this. Past it, both versions are shown whole. */
const MOST_EDITS = 2000;

export async function main(flags: Flags, operands: string[]): Promise<number> {
  const stateDir = await stateDirFrom(flags);
  const choice = splitRunOperand(operands);
  const found = await held(stateDir, choice);
  if (!flags.json) found.changes.forEach(printChange);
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
  else printOutcome(result, discard);
  return result.ok ? 0 : 1;
}

function printChange({ path, before, after }: HeldChange): void {
  const notes = [
    ...(before ? [] : ["new"]),
    ...(after ? [] : ["removed"]),
    ...(after && after.executable !== !!before?.executable
      ? [after.executable ? "executable" : "no longer executable"]
      : []),
  ];
  print(STDOUT, [shortPath(path), "bold"], notes.length > 0 ? ` (${notes.join(", ")})` : "");
  for (const line of diffLines(before?.text ?? "", after?.text ?? "")) {
    const shown = line.startsWith("@") ? line : `${line.charAt(0)} ${line.slice(1)}`;
    if (line.startsWith("-")) print(STDOUT, [shown, "red"]);
    else if (line.startsWith("+")) print(STDOUT, [shown, "green"]);
    else print(STDOUT, shown);
  }
}

/** As in a unified diff: each begins with a blank, a sign, or the `@@` of a new part. */
function diffLines(before: string, after: string): string[] {
  const patch = structuredPatch("", "", before, after, "", "", { context: CONTEXT_LINES, maxEditLength: MOST_EDITS });
  if (!patch) return [...linesOf(before).map((line) => `-${line}`), ...linesOf(after).map((line) => `+${line}`)];
  return patch.hunks.flatMap(({ newStart, lines }) => (newStart > 1 ? [`@@ line ${newStart}`, ...lines] : lines));
}

function linesOf(text: string): string[] {
  return text ? text.replace(/\n$/, "").split("\n") : [];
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

function printOutcome({ id, ok, changes, conflicts }: AcceptResult, discard: boolean): void {
  if (ok)
    return print(STDOUT, `${discard ? "Dropped" : "Installed"} ${counted(changes.length, "change")} of run ${id}.`);
  print(STDERR, "runcage: ", ["nothing was done, since these have changed meanwhile:", "yellow"]);
  for (const path of conflicts) print(STDERR, `  ${shortPath(path)}`);
  print(STDERR, "Name the other paths, or make the change by hand and drop it with --discard.");
}
