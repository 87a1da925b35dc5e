import type { AskGit } from "./ask-git.js";
import { NAMES_COMMITS } from "./git-before.js";
import { contentOf } from "./git-state.js";
import { TODO } from "./git-todo.js";
import type { GitChange } from "./scene.js";

/** The commits that a repository's refs, stashes and unfinished work name. */
export interface Tips {
  /** Before the run. All that these lead to is the user's history. */
  old: string[];
  /** Named by a file that the run changed, which did not name them before. */
  moved: string[];
}

const OBJECT_ID = /(?<![0-9a-f])(?:[0-9a-f]{64}|[0-9a-f]{40})/gi;
/** A todo may name a commit in any way that git understands. */
const PICKED = /^[ \t]*(?:p|pick|revert|r|reword|e|edit|s|squash|f|fixup|t|reset|m|merge)[ \t]+([^#\n]*)/gm;

/** `family` is a repository's git directory and those of its linked worktrees. Starts no git if no name has moved. */
export async function readTips(git: AskGit, family: GitChange[]): Promise<Tips> {
  const moved = family.flatMap(movedIn);
  return { old: [...new Set(family.flatMap(namedBefore))], moved: await commitsAmong(git, moved) };
}

/** The commits that `tips` lead to, and `without` do not. */
export async function commitsFrom(git: AskGit, tips: string[], without: string[], names?: string[]): Promise<string[]> {
  if (tips.length === 0) return [];
  const lines = [...tips, ...(await commitsAmong(git, without)).map((id) => `^${id}`)];
  const limits = names ? ["--full-history", "--", ...names] : [];
  return (await git(["rev-list", "--stdin", ...limits], { lines })).split("\n").filter(Boolean);
}

/** Follows tags, and drops what is missing or no commit. */
export async function commitsAmong(git: AskGit, names: string[]): Promise<string[]> {
  if (names.length === 0) return [];
  const lines = [...new Set(names)].map((name) => `${name}^{commit}`);
  const answers = (await git(["cat-file", "--batch-check=%(objectname)"], { lines })).split("\n");
  return [...new Set(answers.filter((answer) => /^[0-9a-f]+$/.test(answer)))];
}

function namesCommits(name: string): boolean {
  return name.startsWith("refs/") || NAMES_COMMITS.test(name);
}

function movedIn({ before, after, changed }: GitChange): string[] {
  return changed.filter(namesCommits).flatMap((name) => {
    if (after.files.get(name)?.type !== "file") return [];
    const content = contentOf(after, name);
    if (!content) throw new Error(`${after.directory}/${name} cannot be read.`);
    const old = new Set(namedIn(name, before?.contents.get(name)));
    return namedIn(name, content).filter((id) => !old.has(id));
  });
}

function namedBefore({ before, after, changed }: GitChange): string[] {
  const touched = new Set(changed);
  return [...(before?.files.keys() ?? [])].filter(namesCommits).flatMap((name) => {
    const content = before?.contents.get(name) ?? (touched.has(name) ? undefined : contentOf(after, name));
    // Only whole ids: any other name may lead elsewhere by now.
    return content?.toString("latin1").match(OBJECT_ID) ?? [];
  });
}

function namedIn(name: string, content: Buffer | undefined): string[] {
  const text = content?.toString() ?? "";
  // HEAD and its kin move by naming another branch.
  const branch = /^ref:\s*(refs\/\S+)/.exec(text)?.[1];
  if (branch) return [branch];
  const picked = TODO.test(name) ? [...text.matchAll(PICKED)].flatMap(([, rest = ""]) => rest.split(/\s+/, 3)) : [];
  return [...(text.match(OBJECT_ID) ?? []), ...picked.filter((word) => /^[^-]/.test(word))];
}
