// The sections of a review on files and refs: the run's, and then those that others changed meanwhile.
import type { ChangedBy, MovedRef, Review } from "../../index.js";
import { describeMove, detailOf, refLabel, refVerb, shortPath } from "../shared/changes.js";
import { counted } from "../shared/output.js";
import { firstOf, name, prose, type Row, type Section } from "./text.js";

type Changes = NonNullable<Review["changes"]>;
export type ReviewedFile = Changes["files"][number];

const MOST = { own: 40, others: 10, refs: 10 };
/** A summary's list of refs is cut here. */
const MOST_REFS_KNOWN = 100;

export function changeSections({ id, changes, workspace }: Review): Section[] {
  if (!changes) return [];
  const { summary, undone } = changes;
  const own = listOf(changes, workspace, false);
  const others = listOf(changes, workspace, true);
  const hasOwn = own.rows.length > 0;
  const gitFiles = summary.gitFiles - (summary.byOthers?.gitFiles ?? 0);
  if (gitFiles > 0) own.notes.push([`In git's own directories, ${counted(gitFiles, "file")} changed.`]);
  else if (!hasOwn) own.notes.push(["No saved file."]);
  if (summary.refs.length >= MOST_REFS_KNOWN)
    own.notes.push([`Only the first ${MOST_REFS_KNOWN} refs are known here.`]);
  const ignored = summary.ignored.map((path) => shortPath(path, workspace));
  if (ignored.length > 0) own.notes.push(["Ignored by git, and not saved: ", prose(ignored.join(", "))]);
  const short = id.slice(0, 8);
  const commands = `\`runcage diff ${short}\` shows the patch, and \`runcage undo ${short} [PATH...]\` takes it back.`;
  return [
    {
      title: `Changed by the run${undone ? ", and undone since" : ""}`,
      ...own,
      ...(hasOwn && !undone && { commands }),
    },
    { title: "Changed meanwhile, not by the run", ...others },
  ];
}

function listOf({ files, summary }: Changes, workspace: string, byOthers: boolean): ReturnType<typeof firstOf> {
  const isMeant = ({ changedBy }: { changedBy?: ChangedBy }): boolean => (changedBy === "others") === byOthers;
  const paths = firstOf(files.filter(isMeant), byOthers ? MOST.others : MOST.own, (file) => fileRow(file, workspace));
  const refs = firstOf(summary.refs.filter(isMeant), MOST.refs, (ref) => refRow(ref, workspace), "refs");
  return { rows: [...refs.rows, ...paths.rows], notes: [...refs.notes, ...paths.notes] };
}

function fileRow(file: ReviewedFile, workspace: string): Row {
  const remarks = `${detailOf(file, file.lines)}${sharedBy(file)}`;
  return { line: [`${file.status} `, name(shortPath(file.path, workspace)), ` (${remarks})`] };
}

function refRow(ref: MovedRef, workspace: string): Row {
  const label = name(refLabel(ref, workspace));
  return { line: [`${refVerb(ref)} ref `, label, " (", name(describeMove(ref)), `${sharedBy(ref)})`] };
}

function sharedBy({ changedBy }: { changedBy?: ChangedBy }): string {
  return changedBy === "both" ? ", changed by others too" : "";
}
