import { listSome } from "../../core/base/lists.js";
import { isWithin } from "../../core/base/names.js";
import type { ChangeSummary, MovedRef, UndoResult } from "../../index.js";
import { counted, print, STDERR } from "./output.js";

export const LEFT_OUT: Record<UndoResult["kept"][number]["reason"], string> = {
  ignored: "a directory that git ignores",
  secret: "a secret",
  "link-to-secret": "another name of a secret",
  protected: "protected",
  mount: "another mount",
  "too-large": "too large",
  "too-deep": "nested too deep",
  unreadable: "unreadable",
  "not-new": "older than the run, and moved here from a place that was not saved",
  "not-empty": "holds files that stay",
  "other-worktree": "work in another worktree; name it to undo it",
};

const MOST_NAMED = 3;

/** The line at the end of a run that can be undone. */
export function printChangeSummary(changes: ChangeSummary): void {
  const what = describeChanges(changes);
  const line = what
    ? `${what}. \`runcage diff\` shows it, \`runcage undo\` takes it back.`
    : "the run changed no saved file.";
  print(STDERR, `runcage: ${line}`, [describeIgnored(changes), "dim"]);
}

/** Empty if no file and no ref has changed. */
export function describeChanges({ added, modified, deleted, gitFiles, unsaved, refs }: ChangeSummary): string {
  const parts = Object.entries({ added, modified, deleted }).flatMap(([verb, count]) =>
    count ? `${count} ${verb}` : [],
  );
  const files =
    parts.length > 0 ? [`${counted(added + modified + deleted, "file")} changed (${parts.join(", ")})`] : [];
  const git = refs.length > 0 ? [listSome(refs.map(describeRef), MOST_NAMED)] : [];
  if (refs.length === 0 && gitFiles > 0) git.push(`${counted(gitFiles, "file")} of git changed`);
  return [...files, ...git, ...(unsaved ? [`${counted(unsaved, "change")} without a copy`] : [])].join(", ");
}

export function describeIgnored({ ignored }: ChangeSummary): string {
  const paths = ignored.map((path) => shortPath(path));
  return paths.length > 0 ? ` Ignored by git, and not saved: ${listSome(paths, MOST_NAMED)}.` : "";
}

export function describeRef({ name, before, after }: MovedRef): string {
  const short = name.replace(/^refs\/(heads\/)?/, "");
  if (before === null) return `${short} created`;
  return after === null ? `${short} deleted` : `${short} moved`;
}

/** Relative to `base`, if it lies there. */
export function shortPath(path: string, base: string = currentDirectory()): string {
  return isWithin(path, base) && base !== "/" ? path.slice(base.length + 1) || "." : path;
}

/** The run, or its undo, may have removed it. Paths are then shown whole. */
function currentDirectory(): string {
  try {
    return process.cwd();
  } catch {
    return "/";
  }
}
