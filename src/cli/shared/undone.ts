import { parentOf } from "../../core/base/paths.js";
import type { UndoResult } from "../../index.js";
import { describeMove, REASONS, refLabel, shortPath, shortRef, UNATTRIBUTED } from "./changes.js";
import { type Cell, counted, print, printTable, STDERR, STDOUT } from "./output.js";

const MOST_SHOWN = 50;
/** A directory that comes or goes with more paths than this gets one line for them all. */
const MOST_IN_A_DIRECTORY = 1000;
const GIT_OBJECTS = /^.*\/\.git\/(?:modules\/.+\/)?objects(?=\/)/s;

export function printUndone(result: UndoResult, dryRun: boolean): void {
  if (result.ok || dryRun) printOutcome(result, dryRun);
  if (!result.ok) printRefusal(result, dryRun);
}

function printOutcome(result: UndoResult, dryRun: boolean): void {
  const { id, restored, removed, refs, kept, lost, discarded, savedAs } = result;
  printTable(STDOUT, [
    ...rowsFor(dryRun ? "restore" : "restored", restored, GIT_OBJECTS),
    ...rowsFor(dryRun ? "remove" : "removed", removed),
    ...refs.map((ref): Cell[] => ["ref", `${refLabel(ref)}: ${describeMove(ref)}`]),
  ]);
  const moved = refs.length > 0 ? `, ${counted(refs.length, "ref")} put back` : "";
  const counts = `${counted(restored.length, "path")} restored, ${removed.length} removed${moved}`;
  if (!savedAs && restored.length + removed.length + refs.length === 0)
    print(STDOUT, `Nothing to undo of ${id}: it changed nothing that has a copy, or that was undone already.`);
  else if (dryRun) print(STDOUT, `An undo of ${id} would end with ${counts}. Nothing has been changed.`);
  else print(STDOUT, `Undid ${id}: ${counts}.`);
  if (savedAs)
    print(
      STDOUT,
      `\`runcage undo ${savedAs}\` takes this back${discarded.length > 0 ? ", but for the files without a copy" : ""}.`,
    );
  if (!result.attributed) print(STDERR, `runcage: ${UNATTRIBUTED}`);

  printList(
    `the disk ${dryRun ? "is full, so these would go" : "was full, so these went"} without a copy:`,
    discarded.map((path) => shortPath(path)),
    Infinity,
  );
  if (result.ok)
    printList(
      `--force ${dryRun ? "would override" : "has overridden"} these conflicts:`,
      result.conflicts.map((path) => shortPath(path)),
    );
  const byOthers = kept.filter(({ reason }) => reason === "others");
  const remedy = `runcage undo ${id.slice(0, 8)} --all`;
  printList(`kept, since the run did not make these changes (to undo those too: ${remedy}):`, byOthers.map(nameOf));
  printList(
    "kept:",
    kept.filter(({ reason }) => reason !== "others").map((each) => `${nameOf(each)} (${whyKept(each)})`),
  );
  printList(
    "changed by the run, and there is no copy to go back to:",
    lost.map(({ path, reason }) => `${shortPath(path)} (${REASONS[reason]})`),
  );
}

/** The paths in a directory that `gathered` matches share one line. */
function rowsFor(verb: string, paths: string[], gathered?: RegExp): Cell[][] {
  const listed = new Set(paths);
  const byTop = new Map<string, string[]>();
  for (const path of paths.toSorted()) {
    let top = path;
    while (listed.has(parentOf(top)) && top !== "/") top = parentOf(top);
    top = gathered?.exec(path)?.[0] ?? top;
    const members = byTop.get(top) ?? [];
    members.push(path);
    byTop.set(top, members);
  }
  return [...byTop].flatMap(([top, members]) => {
    const isOneLine = members.length > MOST_IN_A_DIRECTORY || top.endsWith("/.git") || gathered?.test(`${top}/`);
    if (isOneLine && members.length > 1) return [[verb, `${shortPath(top)} (${counted(members.length, "path")})`]];
    return members.map((path) => [verb, shortPath(path)]);
  });
}

function nameOf({ path, ref }: UndoResult["kept"][number]): string {
  return ref === undefined ? shortPath(path) : `ref ${shortRef(ref)}`;
}

function whyKept({ reason, movedTo }: UndoResult["kept"][number]): string {
  return movedTo ? `${REASONS[reason]}; now ${shortPath(movedTo)}` : REASONS[reason];
}

function printRefusal({ id, ended, conflicts }: UndoResult, dryRun: boolean): void {
  const cause = ended
    ? `others besides run ${id} have changed these, or have them open:`
    : `the end of run ${id} was not recorded, so these may have changed since:`;
  printList(
    `${dryRun ? "it would refuse" : "nothing was undone"}, because ${cause}`,
    conflicts.map((path) => shortPath(path)),
  );
  print(STDERR, "Name the paths to undo, or add --force, which saves the present first.");
}

function printList(heading: string, items: string[], most: number = MOST_SHOWN): void {
  if (items.length > 0) print(STDERR, "runcage: ", [heading, "yellow"]);
  for (const item of items.slice(0, most)) print(STDERR, `  ${item}`);
  if (items.length > most) print(STDERR, `  and ${counted(items.length - most, "other")}; --json lists them all`);
}
