// Worktrees share one git directory, and people work in one while a run lasts in another. A run cannot write the other
// one's files, so a commit, a switch or a staging there is taken for theirs.
import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { decodeName, fsPath, isWithin } from "../../../core/base/names.js";
import { isWithinAny } from "../../../core/base/paths.js";
import { isSameFor } from "../changes/compare.js";
import type { Change } from "../store/entry.js";
import { stagedDigest } from "../../../core/git/index-file.js";
import type { Entry, Snapshot } from "../store/entry.js";
import type { RunRecord } from "../store/records.js";
import type { Trees } from "../store/trees.js";

/** What the main worktree has to itself, among the shared files. */
const MAIN_WORKTREE = /^(?:[A-Z_]+|index|logs\/HEAD|rebase-merge|rebase-apply|sequencer)(?:\/|$)/;
const STASHED_ON = /\t(?:WIP on|On) ([^:\n]+):[^\n]*\n$/;
const FILE_LIMIT = 256 << 20;

interface Span {
  trees: Trees;
  before: Snapshot;
  after: Snapshot;
}

/** The changes that are work in a worktree outside the saved trees: its own state, its branch, and its stash. */
export function workElsewhere(trees: Trees, record: RunRecord, present: Snapshot, changes: Change[]): Change[] {
  if (record.undoes) return [];
  const span = { trees, before: record.before, after: record.after ?? present };
  const gitDirectories = new Set(changes.flatMap(({ gitDirectory }) => gitDirectory ?? []));
  return [...gitDirectories].flatMap((common) => {
    const others = [...(record.gitRoots.includes(common) ? [common] : []), ...linkedOutside(span, common)];
    const worked = others.filter((own) => wasWorkedIn(span, own));
    const refs = worked.flatMap((own) => refsOf(span, common, own));
    const refFiles = refs.flatMap((ref) => [`${common}/${ref}`, `${common}/logs/${ref}`]);
    const belongsTo = (path: string, own: string): boolean =>
      isWithin(path, own) && (own !== common || MAIN_WORKTREE.test(path.slice(common.length + 1)));
    return changes.filter(({ path }) => refFiles.includes(path) || worked.some((own) => belongsTo(path, own)));
  });
}

/** The private git directories of the linked worktrees whose files the run could not write. */
function linkedOutside({ trees, after }: Span, common: string): string[] {
  const roots = after.map(({ name }) => name);
  const all = [...trees.list(trees.at(after, `${common}/worktrees`)).keys()].map(
    (name) => `${common}/worktrees/${name}`,
  );
  return all.filter((own) => {
    const pointer = resolve(own, textAt(trees, after, `${own}/gitdir`).trim());
    return !isWithinAny(pointer, roots) && existsSync(fsPath(pointer));
  });
}

/** A log that is cut short, or an index that is missing or spoilt, is damage and no work. */
function wasWorkedIn({ trees, before, after }: Span, own: string): boolean {
  const [oldLog, log] = [textAt(trees, before, `${own}/logs/HEAD`), textAt(trees, after, `${own}/logs/HEAD`)];
  if (log !== oldLog && log.startsWith(oldLog) && /^[0-9a-f]{40}/.test(log.slice(oldLog.length))) return true;
  const path = `${own}/index`;
  const index = trees.at(after, path);
  if (isSameFor(trees, { path, gitDirectory: own }, trees.at(before, path), index)) return false;
  return stagedDigest(bytesOf(trees, index)) !== undefined;
}

/** Only those with a file of their own: one that was packed meanwhile has to go back together with `packed-refs`. */
function refsOf({ trees, before, after }: Span, common: string, own: string): string[] {
  const heads = [before, after].map((snapshot) => textAt(trees, snapshot, `${own}/HEAD`));
  const branches = heads.flatMap((head) => /^ref: (refs\/heads\/\S+)/.exec(head)?.[1] ?? []);
  const stashedOn = STASHED_ON.exec(textAt(trees, after, `${common}/logs/refs/stash`).slice(-4096))?.[1];
  const stash = branches.includes(`refs/heads/${stashedOn}`) ? ["refs/stash"] : [];
  return [...branches, ...stash].filter((ref) => trees.at(after, `${common}/${ref}`)?.type === "file");
}

function textAt(trees: Trees, snapshot: Snapshot, path: string): string {
  return decodeName(bytesOf(trees, trees.at(snapshot, path)));
}

function bytesOf({ objects }: Trees, entry: Entry | undefined): Buffer {
  const isReadable = entry?.type === "file" && !entry.leftOut && entry.size <= FILE_LIMIT;
  return isReadable ? objects.read(entry.content) : Buffer.alloc(0);
}
