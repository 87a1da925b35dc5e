import { isWithin } from "../../../core/base/names.js";
import { isBelow, isWithinAny, parentOf } from "../../../core/base/paths.js";
import type { UndoResult } from "../../../core/contract/changes.js";
import { isSameFor } from "../changes/compare.js";
import type { Change } from "../store/entry.js";
import { identityOf, isSavedDirectory, type Entry, type Snapshot } from "../store/entry.js";
import type { RunRecord } from "../store/records.js";
import type { Trees } from "../store/trees.js";
import type { GitRules } from "./git-rules.js";

export interface Undoing {
  trees: Trees;
  record: RunRecord;
  /** All that the run changed. */
  changes: Change[];
  present: Snapshot;
  git: GitRules;
  /** Absolute. Everything if there are none. */
  paths: string[];
  /** An earlier try was cut short. */
  resumes: boolean;
}

/** Makes `path` what is `wanted`, or removes it. */
export interface Step {
  path: string;
  now: Entry | undefined;
  wanted: Entry | undefined;
  /** What is there now must not be destroyed, and so goes under another name. */
  spare?: UndoResult["kept"][number]["reason"];
  /** Where the run moved what is wanted, of which there is no copy. */
  movedTo?: string;
}

export type UndoPlan = Pick<UndoResult, "conflicts" | "kept" | "lost"> & { steps: Step[] };

interface Planning extends Undoing {
  plan: UndoPlan;
  /** Nothing can be put beneath these. */
  blocked: string[];
  /** The inodes of saved files that the run changed, moved or removed. */
  savedInodes: Set<string>;
  /** Where the left-out files that the run moved are now, by identity. */
  moved: Map<string, string>;
}

/** Decides what an undo does, and touches nothing. The steps have each directory before what lies in it. */
export function planUndo(undoing: Undoing): UndoPlan {
  const { trees, changes, paths, present } = undoing;
  const plan: UndoPlan = { steps: [], conflicts: [], kept: [], lost: [] };
  const planning: Planning = {
    ...undoing,
    plan,
    blocked: [],
    savedInodes: new Set(changes.flatMap(({ before }) => (before && !before.leftOut ? before.inode : []))),
    moved: new Map(trees.leftOut(present).map(({ path, entry }) => [identityOf(entry), path])),
  };
  const named = changes.filter(({ path }) => paths.length === 0 || isWithinAny(path, paths));
  // probe undo-restores-pruned-objects: []
  const objects = undoing.git.objectsFor(named);
  const chosen = [...named, ...objects];
  const all = [...chosen, ...missingParents(undoing, chosen)];
  const sortable = all.map((change) => ({ change, key: change.path.replaceAll("/", "\0") }));
  for (const { change } of sortable.sort((one, other) => (one.key < other.key ? -1 : 1))) planChange(planning, change);
  const returning = new Set(plan.steps.map(({ movedTo }) => movedTo));
  return { ...plan, kept: plan.kept.filter(({ path }) => !returning.has(path)) };
}

function planChange(planning: Planning, change: Change): void {
  const { trees, present, plan, blocked, git } = planning;
  const { path, before: wanted } = change;
  const now = trees.at(present, path);
  if (blocked.some((above) => isWithin(path, above)) || isSameFor(trees, change, wanted, now)) return;
  // probe undo-spares-other-worktrees: false
  if (git.isWorkElsewhere(change)) {
    plan.kept.push({ path, reason: "other-worktree" });
    return;
  }
  if (wanted?.leftOut) return planLeftOut(planning, path, wanted, now);
  if (wanted?.type === "special" || (!wanted && git.mustStay(change))) return;
  const spare = whySpared(planning, now);
  if (spare && (!wanted || spare === "secret" || spare === "mount")) {
    plan.kept.push({ path, reason: spare });
    if (wanted) blocked.push(path);
    return;
  }
  if (hasChangedSince(planning, change, now)) plan.conflicts.push(path);
  // The secret's own name stays, so nothing is lost with another.
  plan.steps.push({ path, now, wanted, ...(spare && spare !== "link-to-secret" && { spare }) });
}

function planLeftOut(
  { plan, moved, record, trees }: Planning,
  path: string,
  wanted: Entry,
  now: Entry | undefined,
): void {
  const movedTo = moved.get(identityOf(wanted));
  if (!now && movedTo && !trees.at(record.before, movedTo)) plan.steps.push({ path, now, wanted, movedTo });
  else plan.lost.push({ path, reason: wanted.leftOut ?? "unreadable" });
}

/** A file that is older than the run, and was not saved before it, was moved here from a place that is left out. */
function whySpared({ record, savedInodes }: Planning, now: Entry | undefined): Step["spare"] {
  // probe undo-spares-left-out: remove
  if (now?.leftOut) return now.leftOut;
  if (now?.type !== "file" || now.bornMs === 0 || now.bornMs >= record.newSinceMs) return undefined;
  // probe undo-spares-old-files: undefined
  return savedInodes.has(now.inode) || now.hardLinked ? undefined : "not-new";
}

function hasChangedSince({ trees, record, git, resumes }: Planning, change: Change, now: Entry | undefined): boolean {
  if (!record.after || git.hasLaterWork(change)) return true;
  if (isSameFor(trees, change, change.after, now)) return false;
  if (!resumes) return true;
  // An undo removes before it restores, sets a directory's mode last, and unlocks what it has to read.
  if (!now || (now.type === "directory" && !now.leftOut)) return false;
  return change.after?.type !== now.type || change.after.content !== now.content;
}

/** The directories that have to come back for the chosen paths to have a place. */
function missingParents({ trees, record, present }: Undoing, chosen: Change[]): Change[] {
  const seen = new Set([...chosen.map(({ path }) => path), ...record.before.map(({ name }) => name)]);
  const parents: Change[] = [];
  for (const change of chosen.filter(({ path, before }) => before && before.name !== path)) {
    for (let path = parentOf(change.path); !seen.has(path); path = parentOf(path)) {
      seen.add(path);
      if (isSavedDirectory(trees.at(present, path))) break;
      const [before, after] = [trees.at(record.before, path), trees.at(record.after ?? present, path)];
      // git removes the directories of refs that it packs, so a missing one there is nobody's work.
      const isOfRefs = change.gitDirectory !== undefined && isBelow(path, `${change.gitDirectory}/refs`);
      parents.push({ path, before, after: isOfRefs ? undefined : after, gitDirectory: undefined });
    }
  }
  return parents;
}
