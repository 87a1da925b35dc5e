import { isatty } from "node:tty";
import { listSome } from "../../core/base/lists.js";
import { decodeName, isWithin } from "../../core/base/names.js";
import { type ChangedBy, type ChangedFile, diff, type LineCount, type RunDiff } from "../../index.js";
import {
  describeChanges,
  describeIgnored,
  describeMove,
  describeRef,
  REASONS,
  shortPath,
  UNATTRIBUTED,
} from "../shared/changes.js";
import { printWait } from "../shared/progress.js";
import { stateDirFrom } from "../shared/config.js";
import type { Flags } from "../shared/flags.js";
import {
  type Cell,
  type Colour,
  counted,
  print,
  printJson,
  printTable,
  STDERR,
  STDOUT,
  write,
} from "../shared/output.js";

const LINE_COLOURS: Partial<Record<string, Colour>> = { "+": "green", "-": "red", "@": "yellow" };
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
    if (isatty(STDOUT)) printForPerson(decodeName(piece));
    else write(STDOUT, piece);
  }
  const isMissing = ({ path, type, leftOut, inGitDirectory }: ChangedFile): boolean =>
    leftOut !== undefined ||
    type === "fifo" ||
    type === "special" ||
    (!inGitDirectory && !isWithin(path, changes.root));
  const missing = changes.files.filter(isMissing).length + changes.summary.gitFiles;
  if (missing > 0) print(STDERR, `runcage: a patch cannot hold ${counted(missing, "other change")}; see --stat.`);
  for (const [author, words] of Object.entries(AUTHORS)) {
    const files = changes.files.filter(
      ({ changedBy, type, inGitDirectory }) => changedBy === author && type !== "directory" && !inGitDirectory,
    );
    const paths = files.map(({ path }) => shortPath(path, changes.root));
    if (paths.length > 0) print(STDERR, `runcage: in this patch, and ${words}: ${listSome(paths, MOST_NAMED)}.`);
  }
}

function printForPerson(patch: string): void {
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
    detailOf(file, counts.get(file.path)),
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

function detailOf({ type, leftOut }: ChangedFile, lines: LineCount["lines"] | undefined): Cell {
  if (leftOut) return [`not saved: ${REASONS[leftOut]}`, "yellow"];
  if (lines === undefined) return type;
  return lines ? `+${lines.added} -${lines.deleted}` : "binary";
}
