// A review's changed files, from the run's snapshots.
import { messageOf } from "../core/base/errors.js";
import { parentOf } from "../core/base/paths.js";
import type { ChangedFile, DiffOptions, RunDiff } from "../core/contract/changes.js";
import { hasCode } from "../core/contract/errors.js";
import type { ReviewedChanges, ReviewGap } from "../core/contract/review.js";
import { diffIn } from "./changes.js";
import type { ReviewedRun } from "./review-findings.js";

const MOST_COUNTED = 200;

interface Changed {
  changes: ReviewedChanges | null;
  /** Where the workspace is now. */
  workspace?: string;
  gaps: ReviewGap[];
}

/** A store that cannot be read must not keep the planted files from being seen, so its failure is a gap. */
export async function changesFor(stateDir: string, run: ReviewedRun, { cwd, onWait }: DiffOptions): Promise<Changed> {
  if (run.state === "not-started") return { changes: null, gaps: [] };
  try {
    const diff = await diffIn(stateDir, { id: run.id, cwd: run.start ? "/" : cwd, onWait });
    return { changes: await reviewed(diff), workspace: diff.root, gaps: gapsIn(diff).map(asGap) };
  } catch (error) {
    if (isNotFound(error)) return { changes: null, gaps: [asGap(withoutSnapshot(run))] };
    return { changes: null, gaps: [{ ...asGap("The run's snapshots cannot be read."), cause: messageOf(error) }] };
  }
}

export function isNotFound(error: unknown): boolean {
  return hasCode(error, "RUN_NOT_FOUND");
}

async function reviewed(diff: RunDiff): Promise<ReviewedChanges> {
  const parents = new Set(diff.files.map(({ path }) => parentOf(path)));
  const isListed = ({ path, type, status, inGitDirectory, leftOut }: ChangedFile): boolean =>
    leftOut !== undefined || (!inGitDirectory && (type !== "directory" || status === "modified" || !parents.has(path)));
  const listed = diff.files.filter(isListed).sort((one, other) => rankOf(one) - rankOf(other));
  const counts = await diff.lineCounts(listed.slice(0, MOST_COUNTED).map(({ path }) => path));
  const lines = new Map(counts.map((count) => [count.path, count]));
  const files = listed.map((file) => ({ ...file, ...lines.get(file.path) }));
  return { summary: diff.summary, files, undone: diff.undone };
}

/** An install or a build can leave thousands of files without a copy, which must not bury the edits. */
function rankOf({ changedBy, leftOut }: ChangedFile): number {
  if (changedBy === "others") return 2;
  return leftOut ? 1 : 0;
}

function gapsIn({ ended, summary }: RunDiff): string[] {
  const gaps: string[] = [];
  if (!ended) gaps.push("There is no snapshot of the run's end, so the changes are all those since it began.");
  if (summary.attributed === false)
    gaps.push("There is no whole record of the run's writes, so every change during it counts as the run's.");
  return gaps;
}

function withoutSnapshot({ end }: ReviewedRun): string {
  if (!end?.changes) return "What the run changed is unknown, since it has no snapshot. `--undo` takes one.";
  const { added, modified, deleted, refs } = end.changes;
  const counts = `Files added: ${added}, modified: ${modified}, deleted: ${deleted}. Refs changed: ${refs}.`;
  return `The run's snapshots have been removed, and only counts are left. ${counts}`;
}

function asGap(message: string): ReviewGap {
  return { part: "changes", message };
}
