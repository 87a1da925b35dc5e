// What git ignores can be precious, such as `data/`. So an ignored directory is saved like any other, unless a tool
// rebuilds it or it is too large.
import { lstatSync } from "node:fs";
import { sha256 } from "../../../core/base/digest.js";
import { ignoring } from "../../../core/base/errors.js";
import { fsPath, isWithin } from "../../../core/base/names.js";
import { childOf, isWithinAny, nameOf, outermost, parentOf } from "../../../core/base/paths.js";
import type { LeftOutReason } from "../../../core/contract/changes.js";
import { hasCode } from "../../../core/contract/errors.js";
import { ignoredAmong } from "../../../core/git/ignore.js";
import { GitRepository, type GitRunner } from "../../../core/git/repository.js";
import type { WriteRecord } from "../../../core/helper/write-record.js";
import { IGNORED_LIMITS, SNAPSHOT_LIMITS, type Size } from "../store/limits.js";
import { unsavedDirectories, type RunRecord } from "../store/records.js";
import { writeIgnoreRules } from "../store/store.js";
import type { Trees } from "../store/trees.js";
import type { Snapshotter } from "./snapshotter.js";
import { lookAt, type Look, type Subject } from "./take.js";

type Unsaved = Record<string, LeftOutReason>;

/** Each costs two calls of git. In the others nothing counts as ignored. */
const MOST_CHECKOUTS = 50;

/** Stands for all that decides which directories are saved. `userRules` is the text of the user's own ignore file. */
export function digestOfRules({ profile }: Snapshotter, userRules: string): string {
  return sha256(JSON.stringify([userRules, profile.rebuilt, IGNORED_LIMITS]));
}

/** Looks at the trees, without the ignored directories that are not saved. git is not asked again while nothing has changed. */
export async function lookPastIgnored(
  tools: Snapshotter,
  subject: Subject,
  userRules: string,
  last: RunRecord | undefined,
): Promise<Look> {
  const lookWithout = (unsaved: Unsaved): Promise<Look> => {
    const exclusions = { ...subject.exclusions, paths: { ...unsaved, ...subject.exclusions.paths } };
    return lookAt(tools, { ...subject, exclusions });
  };
  let look = last && (await lookWithout(unsavedDirectories(last.exclusions)));
  const isAsBefore = (root: string): boolean =>
    last?.before.some(({ name, stamp }) => name === root && stamp === look?.stamps.get(root)) ?? false;
  if (look && subject.roots.every(isAsBefore)) return look;

  const unsaved: Unsaved = {};
  const saved: string[] = [];
  const left = { ...IGNORED_LIMITS.together };
  const asked = new Set<string>();
  let pending = subject.roots.filter((root) => exists(`${root}/.git`));
  do {
    for (const checkout of pending) {
      asked.add(checkout);
      for (const path of await ignoredDirectories(tools, checkout, subject.roots, userRules)) {
        if (subject.exclusions.paths[path]) continue;
        // probe snapshot-saves-ignored: "ignored"
        const reason = await whyUnsaved(tools, path, left);
        if (reason) unsaved[path] = reason;
        else saved.push(path);
      }
    }
    const isCurrent = look && JSON.stringify(unsavedDirectories(look.exclusions)) === JSON.stringify(unsaved);
    if (!look || !isCurrent) look = await lookWithout(unsaved);
    const more = look.checkouts.filter((path) => !asked.has(path) && !isWithinAny(path, subject.gitRoots));
    pending = more.slice(0, Math.max(0, MOST_CHECKOUTS - asked.size));
  } while (pending.length > 0);

  if (fits(look, SNAPSHOT_LIMITS) || saved.length === 0) return look;
  // They must not cost the rest its snapshot.
  for (const path of saved) unsaved[path] = "too-large";
  return lookWithout(unsaved);
}

/**
 * The ignored directories that the run made, and that a tool rebuilds. Copying a new `node_modules` would take longer
 * than installing it, and only an undo needs the copy.
 */
export async function rebuiltByRun(
  tools: Snapshotter,
  trees: Trees,
  { before, exclusions }: RunRecord,
  writes: WriteRecord,
  userRules: string,
): Promise<string[]> {
  if (!writes.whole) return [];
  const { names, markers } = tools.profile.rebuilt;
  const named: string[] = [];
  for (const path of writes.paths.keys()) {
    const name = nameOf(path);
    if (markers.includes(name)) named.push(parentOf(path));
    else if (names.includes(name)) named.push(path);
  }
  const unsaved = Object.keys(unsavedDirectories(exclusions));
  const isNew = (path: string): boolean =>
    writes.paths.get(path)?.[0]?.found === null && !trees.at(before, path) && !isWithinAny(path, unsaved);
  const made = outermost(named.filter(isNew));
  const roots = before.map(({ name }) => name);
  const ignored: string[] = [];
  for (const root of roots) {
    const isConcerned = made.some((path) => isWithin(path, root)) && exists(`${root}/.git`);
    if (isConcerned) ignored.push(...(await ignoredDirectories(tools, root, roots, userRules)));
  }
  return made.filter((path) => ignored.includes(path));
}

/** Undefined if it is saved. Its size is then taken from `left`. */
async function whyUnsaved(
  { session, profile }: Snapshotter,
  path: string,
  left: Size,
): Promise<LeftOutReason | undefined> {
  const { names, markers } = profile.rebuilt;
  if (names.includes(nameOf(path)) || markers.some((marker) => exists(`${path}/${marker}`))) return "ignored";
  const mostEntries = IGNORED_LIMITS.each.entries;
  const size = await session.stamp({
    root: path,
    seed: 0n,
    mostEntries,
    largestFile: Number.MAX_SAFE_INTEGER,
    avoid: [],
  });
  if (!fits(size, IGNORED_LIMITS.each) || !fits(size, left)) return "too-large";
  left.entries -= size.entries;
  left.bytes -= size.bytes;
  return undefined;
}

/**
 * The directories of a checkout that git ignores, and in which it tracks nothing.
 * None if git cannot say: the snapshot then holds more, never less.
 */
async function ignoredDirectories(
  tools: Snapshotter,
  checkout: string,
  roots: string[],
  userRules: string,
): Promise<string[]> {
  const rulesFile = writeIgnoreRules(tools.store, userRules);
  const options = ["-c", `core.excludesFile=${rulesFile}`, `--work-tree=${checkout}`];
  const withOptions: GitRunner = (command) => tools.git({ ...command, args: [...options, ...command.args] });
  // A checkout's git directory may lie in another of the trees.
  const git = new GitRepository(withOptions, { cwd: checkout, read: [...roots, rulesFile] });
  try {
    const untracked = await git.fields([
      "ls-files",
      "-z",
      "--others",
      "--ignored",
      "--exclude-standard",
      "--directory",
    ]);
    const directories = untracked.filter((path) => path.endsWith("/")).map((path) => path.slice(0, -1));
    // That list also has each directory that merely holds nothing but ignored files.
    return (await ignoredAmong(git, directories)).map((path) => childOf(checkout, path));
  } catch (error) {
    if (hasCode(error, "GIT_FAILED")) return [];
    throw error;
  }
}

function fits(size: Size, limit: Size): boolean {
  return size.entries <= limit.entries && size.bytes <= limit.bytes;
}

function exists(path: string): boolean {
  return ignoring(["ENOENT", "ENOTDIR", "EACCES"], () => lstatSync(fsPath(path))) !== undefined;
}
