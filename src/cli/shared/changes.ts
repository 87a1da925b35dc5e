import { listSome } from "../../core/base/lists.js";
import { isWithin } from "../../core/base/names.js";
import type { ChangeCounts, ChangedFile, ChangeSummary, KeptReason, LineCount, MovedRef } from "../../index.js";
import { counted } from "./output.js";

export const REASONS: Record<KeptReason, string> = {
  ignored: "git ignores it, and a tool rebuilds it",
  secret: "a secret",
  "link-to-secret": "another name of a secret",
  protected: "protected",
  mount: "another mount",
  "too-large": "too large",
  "too-deep": "nested too deep",
  unreadable: "unreadable",
  "no-room": "no room for a copy",
  others: "not changed by the run",
  "other-worktree": "in use in another worktree; name it to undo it",
  "checked-out": "a worktree is on it now",
  "not-new": "older than the run, and moved here from a place that was not saved",
  "not-empty": "holds files that stay",
};

export const UNATTRIBUTED =
  "There is no whole record of the run's writes, so every change during it counts as the run's.";

const MOST_NAMED = 3;
const NO_CHANGES: ChangeCounts = { added: 0, modified: 0, deleted: 0, gitFiles: 0, unsaved: 0 };

/** Each is empty if no file and no ref has changed. */
export function describeChanges(changes: ChangeSummary): { byRun: string; byOthers: string } {
  const { byOthers = NO_CHANGES, refs } = changes;
  const byRun = { ...NO_CHANGES };
  for (const key of Object.keys(byRun) as (keyof ChangeCounts)[]) byRun[key] = changes[key] - byOthers[key];
  return {
    byRun: describeCounts(
      byRun,
      refs.filter(({ changedBy }) => changedBy !== "others"),
    ),
    byOthers: describeCounts(
      byOthers,
      refs.filter(({ changedBy }) => changedBy === "others"),
    ),
  };
}

export function describeIgnored({ ignored }: ChangeSummary): string {
  const paths = ignored.map((path) => shortPath(path));
  return ignored.length > 0 ? ` Ignored by git, and not saved: ${listSome(paths, MOST_NAMED)}.` : "";
}

export function detailOf({ type, leftOut }: ChangedFile, lines: LineCount["lines"] | undefined): string {
  if (leftOut) return `not saved: ${REASONS[leftOut]}`;
  if (lines === undefined) return type;
  return lines ? `+${lines.added} -${lines.deleted}` : "binary";
}

export function describeRef(ref: MovedRef): string {
  return `${refLabel(ref)} ${refVerb(ref)}`;
}

export function refVerb({ name, before, after }: MovedRef): string {
  if (name === "refs/stash") return "changed";
  if (before === null) return "created";
  return after === null ? "deleted" : "moved";
}

/** The ref's name, and its repository if that is a nested one or a submodule. */
export function refLabel({ gitDirectory, name }: MovedRef, here: string = currentDirectory()): string {
  const top = gitDirectory.replace(/\/\.git$/, "").replace("/.git/modules/", "/");
  return top !== here && isWithin(top, here) ? `${shortRef(name)} in ${shortPath(top, here)}` : shortRef(name);
}

export function describeMove({ before, after }: MovedRef): string {
  // Only the stash can change beneath an unchanged value.
  if (before === after) return "older entries";
  const value = (target: string | null): string =>
    target?.replace(/^([0-9a-f]{12})[0-9a-f]+$/, "$1").replace(/^ref: refs\/(heads\/)?/, "") ?? "none";
  return `${value(before)} -> ${value(after)}`;
}

export function shortRef(name: string): string {
  return name.replace(/^refs\/(heads\/)?/, "");
}

/** Relative to `base`, if it lies there. */
export function shortPath(path: string, base: string = currentDirectory()): string {
  return isWithin(path, base) && base !== "/" ? path.slice(base.length + 1) || "." : path;
}

function describeCounts({ added, modified, deleted, gitFiles, unsaved }: ChangeCounts, refs: MovedRef[]): string {
  const verbs = Object.entries({ added, modified, deleted }).flatMap(([verb, count]) =>
    count ? `${count} ${verb}` : [],
  );
  const parts: string[] = [];
  if (verbs.length > 0) parts.push(`${counted(added + modified + deleted, "file")} changed (${verbs.join(", ")})`);
  if (refs.length > 0) parts.push(listSome(refs.map(describeRef), MOST_NAMED));
  else if (gitFiles > 0) parts.push(`${counted(gitFiles, "file")} of git changed`);
  if (unsaved > 0) parts.push(`${counted(unsaved, "change")} without a copy`);
  return parts.join(", ");
}

/** The run, or its undo, may have removed it. Paths are then shown whole. */
function currentDirectory(): string {
  try {
    return process.cwd();
  } catch {
    return "/";
  }
}
