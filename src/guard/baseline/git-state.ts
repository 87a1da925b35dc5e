import { lstatSync, type Stats } from "node:fs";
import { namesIn, readBounded } from "../../core/fs/read.js";
import { fsPath } from "../../core/base/names.js";
import type { GitRunner } from "../../core/git/repository.js";

interface GitFile {
  type: "file" | "directory" | "link" | "other";
  /** Differs after any change, since a run cannot set a ctime. */
  stamp: string;
  changedMs: number;
  links: number;
}

/** One git directory at one moment. Names are relative to it. */
export interface GitState {
  directory: string;
  /** Without hooks, stored objects and the git directories of `nested`. */
  files: Map<string, GitFile>;
  /** The files that `contentOf` has read so far. */
  contents: Map<string, Buffer>;
  /** The git directories of its submodules and linked worktrees. */
  nested: string[];
  /** False if a part could not be read. */
  whole: boolean;
}

/** These can hold any number of files, each named by its content and never written again. */
export const STORES: string[] = ["objects", "lfs", "annex"];
export const INDEX_FILE = /^(?:index|sharedindex\.[0-9a-f]+)$/;
export const TODO_FILE = /^(?:rebase-merge\/git-rebase-todo|sequencer\/todo)$/;
/** What the names of a reftable's refs and logs begin with: see `reftable.ts`. */
export const STORED_REF = "/";
/** Refs, pseudo-refs, the logs behind `switch -` and the stash, and unfinished work. */
const NAMES_COMMITS =
  /^\/?(?:refs\/.*|[A-Z_]*HEAD|MERGE_AUTOSTASH|packed-refs|logs\/HEAD|logs\/refs\/stash|(?:rebase-merge|rebase-apply|sequencer)\/[^/]+)$/s;
/** Hooks are start-up files and have their own check, and the spares are runcage's own. */
const LEFT_OUT = ["hooks", "runcage-spares"];
const FILE_LIMIT = 200_000;
const DEPTH_LIMIT = 64;
const CONTENT_LIMIT = 256 << 20;

/** Looks at each file without following a link or reading any. */
export function readGitState(directory: string): GitState {
  const state: GitState = { directory, files: new Map(), contents: new Map(), nested: [], whole: true };
  record(state, "", 0);
  if (state.files.get("objects")?.type === "directory") record(state, "objects/info", 1);
  return state;
}

/** Adds the refs that lie in a reftable. Few repositories have one, so the code for that is loaded on demand. */
export async function readReftables(states: GitState[], runGit: GitRunner, homeRoot: string): Promise<void> {
  const withTables = states.filter(({ files }) => files.has("reftable"));
  if (withTables.length === 0) return;
  const { addStoredRefs } = await import("./reftable.js");
  for (const state of withTables) await addStoredRefs(state, runGit, homeRoot);
}

/** The content of a regular file of that state, which is read once. Undefined if it is none, or cannot be read. */
export function contentOf({ directory, files, contents }: GitState, name: string): Buffer | undefined {
  if (files.get(name)?.type !== "file") return undefined;
  const content = contents.get(name) ?? readBounded(`${directory}/${name}`, CONTENT_LIMIT);
  if (content) contents.set(name, content);
  return content;
}

/** Whether the file of this name in a git directory can lead the user's git to a commit. */
export function namesCommits(name: string): boolean {
  return NAMES_COMMITS.test(name);
}

/** The names that were added, changed or removed. */
export function changedNames(before: GitState | undefined, after: GitState): string[] {
  const names = new Set([...after.files.keys(), ...(before?.files.keys() ?? [])]);
  return [...names].filter((name) => before?.files.get(name)?.stamp !== after.files.get(name)?.stamp);
}

/** Undefined for what is missing. Throws for what is out of reach. */
export function statOf(path: string): Stats | undefined {
  return lstatSync(fsPath(path), { throwIfNoEntry: false });
}

function record(state: GitState, name: string, depth: number): void {
  const path = name ? `${state.directory}/${name}` : state.directory;
  try {
    const stats = statOf(path);
    if (!stats) return;
    const stamp = `${stats.ino} ${stats.ctimeMs} ${stats.size}`;
    state.files.set(name, { type: typeOf(stats), stamp, changedMs: stats.ctimeMs, links: stats.nlink });
    if (!stats.isDirectory() || STORES.includes(name)) return;
    const children = namesIn(path);
    if (isNestedGitDirectory(name, path, children)) state.nested.push(path);
    else if (depth > DEPTH_LIMIT || state.files.size + children.length > FILE_LIMIT) state.whole = false;
    else {
      const names = name ? children.map((child) => `${name}/${child}`) : children;
      for (const each of names) if (!LEFT_OUT.includes(each)) record(state, each, depth + 1);
    }
  } catch {
    state.whole = false;
  }
}

// A submodule's name may hold slashes, and even end in `config`.
function isNestedGitDirectory(name: string, path: string, children: string[]): boolean {
  if (name.startsWith("worktrees/")) return true;
  const isFile = (child: string): boolean => children.includes(child) && !statOf(`${path}/${child}`)?.isDirectory();
  return name.startsWith("modules/") && (isFile("config") || isFile("HEAD"));
}

function typeOf(stats: Stats): GitFile["type"] {
  if (stats.isFile()) return "file";
  if (stats.isDirectory()) return "directory";
  if (stats.isSymbolicLink()) return "link";
  // git's file monitor keeps a socket here, and a socket cannot be opened.
  return stats.isSocket() ? "file" : "other";
}
