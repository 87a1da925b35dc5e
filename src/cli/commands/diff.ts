import { isatty } from "node:tty";
import { listSome } from "../../core/base/lists.js";
import { decodeName, isWithin } from "../../core/base/names.js";
import { type ChangedBy, type ChangedFile, diff, type RunDiff } from "../../index.js";
import {
  describeChanges,
  describeIgnored,
  describeMove,
  describeRef,
  detailOf,
  shortPath,
  UNATTRIBUTED,
} from "../shared/changes.js";
import { printPatchText } from "../shared/diffs.js";
import { printWait } from "../shared/progress.js";
import { stateDirFrom } from "../shared/config.js";
import type { Flags } from "../shared/flags.js";
import { type Cell, counted, print, printJson, printTable, STDERR, STDOUT, write } from "../shared/output.js";

const AUTHORS: Record<ChangedBy, string> = { others: "not by the run", both: "by the run and by others" };
const MOST_NAMED = 10;
const MOST_UNSAVED_ROWS = 50;

export async function main(flags: Flags, [id]: string[]): Promise<number> {
  const changes = await diff(await stateDirFrom(flags), { ...(id !== undefined && { id }), onWait: printWait });
  if (flags.json) {
    const { root, ended, summary, files } = changes;
    printJson({
      id: changes.id,
      root,
      ended,
      summary,
      files,
      ...(flags.stat && { lines: await changes.lineCounts() }),
    });
    return 0;
  }
  if (!changes.ended)
    print(
      STDERR,
      `runcage: the end of run ${changes.id} is not recorded, so this is all that has changed since it began.`,
    );
  else if (changes.summary.attributed === false) print(STDERR, `runcage: ${UNATTRIBUTED}`);
  if (flags.stat) await printStat(changes);
  else await printPatch(changes);
  return 0;
}

async function printPatch(changes: RunDiff): Promise<void> {
  for await (const piece of changes.patch()) {
    if (isatty(STDOUT)) printPatchText(decodeName(piece));
    else write(STDOUT, piece);
  }
  const isMissing = ({ path, type, leftOut, inGitDirectory }: ChangedFile): boolean =>
    leftOut !== undefined ||
    type === "fifo" ||
    type === "special" ||
    (!inGitDirectory && !isWithin(path, changes.root));
  const missing = changes.files.filter(isMissing).length;
  if (missing > 0) print(STDERR, `runcage: a patch cannot hold ${counted(missing, "other change")}; see --stat.`);
  if (changes.summary.gitFiles > 0) print(STDERR, "runcage: git's own files changed too, as by a commit; see --stat.");
  for (const [author, words] of Object.entries(AUTHORS)) {
    const files = changes.files.filter(
      ({ changedBy, type, inGitDirectory }) => changedBy === author && type !== "directory" && !inGitDirectory,
    );
    const paths = files.map(({ path }) => shortPath(path, changes.root));
    if (paths.length > 0) print(STDERR, `runcage: in this patch, and ${words}: ${listSome(paths, MOST_NAMED)}.`);
  }
}

async function printStat(changes: RunDiff): Promise<void> {
  const { root, files, summary } = changes;
  const counts = new Map((await changes.lineCounts()).map(({ path, lines }) => [path, lines]));
  const parents = new Set(files.map(({ path }) => path.slice(0, path.lastIndexOf("/"))));
  // A directory that came or went with its files needs no line of its own.
  const isShown = ({ path, type, status, inGitDirectory, leftOut }: ChangedFile): boolean =>
    leftOut !== undefined || (!inGitDirectory && (type !== "directory" || status === "modified" || !parents.has(path)));
  const unsaved = files.filter((file) => isShown(file) && file.leftOut);
  const shown = [...files.filter((file) => isShown(file) && !file.leftOut), ...unsaved.slice(0, MOST_UNSAVED_ROWS)];
  const rows = shown.map((file): Cell[] => [
    file.status,
    shortPath(file.path, root),
    [detailOf(file, counts.get(file.path)), file.leftOut ? "yellow" : "dim"],
    ...authorOf(file),
  ]);
  const refs = summary.refs.map((ref): Cell[] => ["ref", describeRef(ref), describeMove(ref), ...authorOf(ref)]);
  printTable(STDOUT, [...rows, ...refs]);
  const more = unsaved.length - MOST_UNSAVED_ROWS;
  if (more > 0) print(STDOUT, `and ${counted(more, "other change")} without a copy; --json lists them all`);
  const { byRun, byOthers } = describeChanges(summary);
  print(STDOUT, [`Run ${changes.id}: ${byRun || "no saved file changed"}.`, "bold"], describeIgnored(summary));
  if (byOthers) print(STDOUT, `Meanwhile, not by the run: ${byOthers}.`);
}

function authorOf({ changedBy }: { changedBy?: ChangedBy }): Cell[] {
  return changedBy ? [[AUTHORS[changedBy], "yellow"]] : [];
}
