// Some files only make sense together: a database and its log, or the files of a new repository. Taking back one and
// leaving another would corrupt them. So they all go back, or they are a conflict.
import { readFileSync } from "node:fs";
import { nameOf, parentOf } from "../../../core/base/paths.js";
import type { UndoProfile } from "../snapshot/profile.js";
import type { Change } from "../store/entry.js";
import type { Listing } from "../store/trees.js";
import type { Choice, Task } from "./choice.js";

interface Group {
  /** The database's main file, or the directory. */
  path: string;
  kind: "files" | "directory" | "repository";
}

/** Chooses among the changes that belong to a group, and returns the others. */
export function chooseGroups(choice: Choice, changes: Task[], profile: UndoProfile): Task[] {
  const finder = new GroupFinder(choice, profile);
  const during = finder.sort(changes);
  const sinceStart = during.size > 0 ? finder.sort(choice.undoing.sinceStart) : during;
  const isCache = ({ path }: Change): boolean =>
    profile.databaseFiles.cacheEndings.some((ending) => path.endsWith(ending));
  for (const [path, { group, members }] of during) {
    const differing = sinceStart.get(path)?.members ?? [];
    const telling = members.filter((change) => !isCache(change));
    // The run may have touched a repository that somebody else made, as `git gc` does. It is theirs all the same.
    const deciding = group.kind === "repository" ? telling.filter((change) => change.path === path) : telling;
    const named = deciding.filter((change) => choice.undoing.isNamed(change.path));
    if (named.length === 0 || differing.every(isCache)) continue;
    if (!named.some((change) => choice.isMeant(choice.authorOf(change.path)))) {
      for (const change of group.kind === "files" ? named : [group]) choice.keep(change.path, "others");
      continue;
    }
    const unsafe = [
      ...disturbed(
        choice,
        telling,
        differing.filter((change) => !isCache(change)),
      ),
      ...inUse(choice, group, differing),
    ];
    for (const member of unsafe) choice.conflicts.add(group.kind === "files" ? member : path);
    for (const change of differing) choice.take(change);
  }
  return changes.filter((change) => !finder.groupOf(change));
}

/** The members that others have changed, during the run or since. */
function disturbed(choice: Choice, during: Change[], differing: Change[]): string[] {
  const { trees, after, all, resumes } = choice.undoing;
  const byOthers = all ? [] : during.filter(({ path }) => choice.authorOf(path) !== "run");
  const members = [...during, ...differing].map((change) => ({ ...change, after: trees.at(after, change.path) }));
  const since = members.filter((change) => choice.hasChangedSince(change) && !(resumes && choice.isBack(change)));
  return [...byOthers, ...since].map(({ path }) => path);
}

/** A program that has a database open holds a lock on it, and would go on with the files that an undo has replaced. */
function inUse(choice: Choice, group: Group, differing: Change[]): string[] {
  if (group.kind === "repository") return [];
  // probe undo-minds-open-databases: ""
  const locks = readFileSync("/proc/locks", "latin1");
  const locked = new Set([...locks.matchAll(/ [0-9a-f]+:[0-9a-f]+:(\d+) /g)].map(([, inode]) => inode));
  const { trees } = choice.undoing;
  const inside = [...trees.list(choice.now(group.path)).keys()].map((name) => `${group.path}/${name}`);
  return [group.path, ...inside, ...differing.map(({ path }) => path)].filter((path) =>
    locked.has(choice.now(path)?.inode ?? ""),
  );
}

class GroupFinder {
  readonly #directories = new Map<string, Group | undefined>();

  constructor(
    readonly choice: Choice,
    readonly profile: UndoProfile,
  ) {}

  /** By the path of each group. */
  sort(changes: Change[]): Map<string, { group: Group; members: Change[] }> {
    const sorted = new Map<string, { group: Group; members: Change[] }>();
    for (const change of changes) {
      const group = this.groupOf(change);
      if (!group) continue;
      const found = sorted.get(group.path) ?? { group, members: [] };
      found.members.push(change);
      sorted.set(group.path, found);
    }
    return sorted;
  }

  groupOf({ path, before, after, gitDirectory }: Change): Group | undefined {
    const isDirectory = before?.type === "directory" || after?.type === "directory";
    // probe undo-keeps-databases-whole: undefined
    const files = isDirectory ? undefined : this.#databaseFiles(path);
    return this.#around(isDirectory ? path : parentOf(path), gitDirectory) ?? files;
  }

  #databaseFiles(path: string): Group | undefined {
    const { endings, cacheEndings } = this.profile.databaseFiles;
    const all = [...endings, ...cacheEndings];
    const ending = all.find((each) => path.endsWith(each));
    const main = ending ? path.slice(0, -ending.length) : path;
    const listings = this.#listings(parentOf(path));
    const has = (name: string): boolean => listings.some((listing) => listing.get(name)?.type === "file");
    return has(nameOf(main)) && all.some((each) => has(nameOf(main) + each))
      ? { path: main, kind: "files" }
      : undefined;
  }

  /** The outermost group among a directory and those above it. The top of a tree is never one. */
  #around(directory: string, gitDirectory: string | undefined): Group | undefined {
    const isTop = directory === "/" || this.choice.undoing.present.some(({ name }) => name === directory);
    if (isTop) return undefined;
    if (!this.#directories.has(directory)) {
      const group = this.#around(parentOf(directory), gitDirectory) ?? this.#directoryGroup(directory, gitDirectory);
      this.#directories.set(directory, group);
    }
    return this.#directories.get(directory);
  }

  #directoryGroup(path: string, gitDirectory: string | undefined): Group | undefined {
    const { trees, record, isNamed } = this.choice.undoing;
    const [before, after] = this.#listings(path);
    const isDatabase = (listing: Listing): boolean =>
      this.profile.databaseDirectories.markers.some((names) => names.every((name) => listing.has(name)));
    if (isDatabase(before) || isDatabase(after)) return { path, kind: "directory" };
    if (gitDirectory === undefined || !path.startsWith(gitDirectory) || !isNamed(path)) return undefined;
    const isNew = after.has("HEAD") && (after.has("objects") || after.has("gitdir")) && !trees.at(record.before, path);
    const isRemovedWorktree = before.has("gitdir") && !trees.at(this.choice.undoing.after, path);
    return isNew || isRemovedWorktree ? { path, kind: "repository" } : undefined;
  }

  #listings(directory: string): [before: Listing, after: Listing, present: Listing] {
    const { trees, record, after, present } = this.choice.undoing;
    const list = (snapshot: typeof after): Listing => trees.list(trees.at(snapshot, directory));
    return [list(record.before), list(after), list(present)];
  }
}
