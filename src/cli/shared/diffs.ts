// Diffs for a person to read. `print` keeps the run's text from steering the terminal.
import { structuredPatch } from "diff";
import type { HeldChange } from "../../index.js";
import { shortPath } from "./changes.js";
import { type Colour, print, STDOUT } from "./output.js";

const LINE_COLOURS: Partial<Record<string, Colour>> = { "+": "green", "-": "red", "@": "yellow" };
const CONTEXT_LINES = 3;
/** The search for the shortest diff takes time by the square of this. Past it, both versions are shown whole. */
const MOST_EDITS = 2000;

export function printPatchText(patch: string): void {
  let part: "header" | "lines" | "binary" = "header";
  for (const line of patch.split("\n").slice(0, -1)) {
    if (line.startsWith("diff --git ")) part = "header";
    else if (line.startsWith("@@ ") && part === "header") part = "lines";
    if (part === "binary") continue;
    const text = line.replaceAll("\t", "    ");
    const colour = part === "header" ? "bold" : LINE_COLOURS[line.charAt(0)];
    print(STDOUT, colour ? [text, colour] : text);
    if (line === "GIT binary patch") part = "binary";
  }
}

export function printHeldChange({ path, before, after }: HeldChange): void {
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
