import { isatty } from "node:tty";
import { decodeName, isWithin } from "../../core/base/names.js";
import { type ChangedFile, diff, type LineCount, type RunDiff } from "../../index.js";
import { describeChanges, describeIgnored, describeRef, LEFT_OUT, shortPath } from "../shared/changes.js";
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

export async function main(flags: Flags, [id]: string[]): Promise<number> {
  const changes = await diff(await stateDirFrom(flags), id === undefined ? {} : { id });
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
  const rows = files
    .filter(isShown)
    .map((file): Cell[] => [file.status, shortPath(file.path, root), ...detailOf(file, counts.get(file.path))]);
  const value = (target: string | null): string => target?.replace(/^([0-9a-f]{12})[0-9a-f]+$/, "$1") ?? "none";
  const refs = summary.refs.map((ref): Cell[] => [
    "ref",
    describeRef(ref),
    `${value(ref.before)} -> ${value(ref.after)}`,
  ]);
  printTable(STDOUT, [...rows, ...refs]);
  print(
    STDOUT,
    [`Run ${changes.id}: ${describeChanges(summary) || "no saved file changed"}.`, "bold"],
    describeIgnored(summary),
  );
}

function detailOf({ type, leftOut }: ChangedFile, lines: LineCount["lines"] | undefined): Cell[] {
  if (leftOut) return [[`not saved: ${LEFT_OUT[leftOut]}`, "yellow"]];
  if (lines === undefined) return type === "file" ? [] : [type];
  return [lines ? `+${lines.added} -${lines.deleted}` : "binary"];
}
