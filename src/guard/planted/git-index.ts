import { writeFile } from "node:fs/promises";
import { withScratch, type AskGit } from "./ask-git.js";
import type { Entry } from "./guarded.js";
import type { GitChange, Scene } from "./scene.js";

export interface IndexEntry extends Entry {
  /** Marked skip-worktree or assume-unchanged, so that git does not look at the file. */
  hidden: boolean;
}

export const INDEX = /^(?:index|sharedindex\.[0-9a-f]+)$/;

export async function readIndex(git: AskGit, indexFile?: string): Promise<IndexEntry[]> {
  // In a sparse checkout git would otherwise drop the mark from each file that it finds.
  const args = ["-c", "sparse.expectFilesOutsideOfPatterns=true", "ls-files", "--stage", "-v", "-z"];
  const records = (await git(args, indexFile ? { indexFile } : {})).split("\0").slice(0, -1);
  return records.map((record) => {
    const [tag = "", mode = "", id = ""] = record.split(" ", 3);
    return { name: record.slice(record.indexOf("\t") + 1), mode, id, hidden: /[Sa-z]/.test(tag) };
  });
}

/** The index as the run found it. */
export async function readOldIndex(git: AskGit, { before }: GitChange): Promise<IndexEntry[]> {
  const content = before?.contents.get("index");
  if (!content) return [];
  return withScratch(async (directory) => {
    await writeFile(`${directory}/index`, content);
    return readIndex(git, `${directory}/index`);
  });
}

/** Lists the files that the run has hidden from git, and the secrets that it no longer hides. */
export function checkHiddenEntries(scene: Scene, checkout: string, old: IndexEntry[], now: IndexEntry[]): void {
  const { disk, guarded, findings } = scene;
  const hiddenIn = (entries: IndexEntry[]): Map<string, IndexEntry> =>
    new Map(entries.filter(({ hidden }) => hidden).map((entry) => [entry.name, entry]));
  const [wasHidden, isHidden] = [hiddenIn(old), hiddenIn(now)];
  for (const name of isHidden.keys()) {
    // A sparse checkout marks the files that it leaves out.
    if (wasHidden.has(name) || !disk.stat(`${checkout}/${name}`)) continue;
    const reason = "marked skip-worktree or assume-unchanged: `git status` and `git diff` would not show its changes";
    findings.add(`${checkout}/${name}`, reason);
  }
  for (const [name, entry] of wasHidden) {
    const path = `${checkout}/${name}`;
    if (isHidden.has(name) || guarded.kindOf(checkout, entry) !== "secret" || !disk.stat(path)) continue;
    findings.add(path, "a secret that has lost its skip-worktree or assume-unchanged mark: git would store it");
  }
}
