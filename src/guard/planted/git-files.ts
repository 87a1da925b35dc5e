import { constants, readdirSync, readlinkSync } from "node:fs";
import { decodeName, fsPath } from "../../core/base/names.js";
import { namesIn } from "../../core/fs/read.js";
import { parsePackedRefs } from "../../core/git/ref-files.js";
import { contentOf, statOf, STORED_REF, STORES } from "../baseline/git-state.js";
import type { GitChange, Search } from "./search.js";

const LINK = "a symbolic link in a git directory: git would read and write its target";
const SPECIAL = "a pipe or device in a git directory: git would hang on it";
const HARD_LINK = "a hard link in a git directory: git would read and write the other file too";
const BROKEN = "damaged, so git would pass over this git directory and obey the checkout's top or a directory above it";
const REPLACED = "a replace ref: git would show one commit or file in place of another";

/** Files that redirect git by being there. */
const REDIRECTS: [RegExp, string][] = [
  [/^objects\/info\/(?:http-)?alternates$/, "makes git take objects from another place"],
  [/^refs\/replace\//, REPLACED],
  [/^info\/grafts$/, "makes git show a history other than the real one"],
  [/^(?:remotes|branches)\/./, "defines a remote, which `git push` and `git pull` would use"],
];
const VALID_HEAD = /^(?:ref:[ \t\r\n]{0,200}refs\/|[0-9a-f]{40})/;

/** Lists the files in a git directory that would lead git astray. */
export function checkGitFiles(search: Search, change: GitChange): void {
  const { before, after, changed } = change;
  const add = (name: string, reason: string): void => search.findings.add(`${after.directory}/${name}`, reason);
  for (const name of changed) {
    const file = after.files.get(name);
    if (!file || file.type === "directory") continue;
    // probe git-symlink-planted: remove
    if (file.type === "link") add(name, LINK);
    if (file.type === "other") add(name, SPECIAL);
    // A local clone links all that is under objects/, and git replaces those files instead of writing to them.
    const linked = file.links > (before?.files.get(name)?.links ?? 1) && !name.startsWith("objects/");
    // probe git-hard-link-planted: remove
    if (linked) add(name, HARD_LINK);
    const reason = REDIRECTS.find(([pattern]) => pattern.test(name))?.[1];
    // probe git-redirect-planted: remove
    if (reason && before && isRewritten(change, name)) add(name, reason);
  }
  const hasStoredReplacement = changed.some(
    (name) => name.startsWith(`${STORED_REF}refs/replace/`) && after.files.has(name),
  );
  if (before && hasStoredReplacement) add("reftable", REPLACED);
  if (before && changed.includes("packed-refs") && gainedPackedReplacement(change)) add("packed-refs", REPLACED);
  for (const store of STORES) {
    if (after.files.get(store)?.type === "directory") checkStore(search, `${after.directory}/${store}`);
  }
  // probe git-damage-planted: remove
  for (const name of brokenParts(search, change)) add(name, BROKEN);
}

export function redirectsGit(name: string): boolean {
  return REDIRECTS.some(([pattern]) => pattern.test(name));
}

function isRewritten({ before, after }: GitChange, name: string): boolean {
  const [old, now] = [before?.contents.get(name), contentOf(after, name)];
  return !old || !now?.equals(old);
}

function gainedPackedReplacement({ before, after }: GitChange): boolean {
  const old = parsePackedRefs(before?.contents.get("packed-refs"));
  const isNew = (ref: string, id: string): boolean => old.get(ref) !== id && !before?.contents.get(ref)?.includes(id);
  const now = parsePackedRefs(contentOf(after, "packed-refs"));
  return [...now].some(([ref, id]) => ref.startsWith("refs/replace/") && isNew(ref, id));
}

/** A store is too large to remember, so only what has a new ctime is looked into. */
function checkStore(search: Search, store: string): void {
  for (const name of namesIn(store)) {
    const path = `${store}/${name}`;
    const stats = statOf(path);
    if (!stats || stats.ctimeMs < search.sinceMs || name === "info") continue;
    if (stats.isDirectory()) checkStoredFiles(search, path);
    else if (!stats.isFile()) search.findings.add(path, stats.isSymbolicLink() ? LINK : SPECIAL);
  }
}

// A directory that was moved here has a new ctime, and what is in it has not.
function checkStoredFiles(search: Search, directory: string): void {
  for (const entry of readdirSync(fsPath(directory), { withFileTypes: true, encoding: "buffer" })) {
    if (entry.isFile()) continue;
    const path = `${directory}/${decodeName(entry.name)}`;
    if (entry.isDirectory()) checkStoredFiles(search, path);
    else search.findings.add(path, entry.isSymbolicLink() ? LINK : SPECIAL);
  }
}

/** git's own test of a git directory. It takes one that fails for no repository, and searches on without a word. */
function brokenParts({ disk }: Search, { before, after, common, changed }: GitChange): string[] {
  const needed = common === after.directory ? ["HEAD", "objects", "refs"] : ["HEAD"];
  const isSound = (name: string): boolean => {
    const path = `${after.directory}/${name}`;
    if (name !== "HEAD") return !!disk.trace(path).stats?.isDirectory() && disk.allows(path, constants.X_OK);
    if (after.files.get(name)?.type === "link") return readlinkSync(fsPath(path)).startsWith("refs/");
    return VALID_HEAD.test(contentOf(after, name)?.toString("latin1", 0, 255) ?? "");
  };
  return needed.filter((name) => before?.files.has(name) && changed.includes(name) && !isSound(name));
}
