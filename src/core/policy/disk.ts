import { accessSync, lstatSync, readdirSync, type Stats } from "node:fs";
import { decodeName, fsPath } from "../base/names.js";
import type { Identity } from "../contract/plan.js";
import { readableEntries, readBounded, readLink } from "../fs/read.js";
import { childOf, nameOf, parentOf } from "../base/paths.js";

/** Where a path leads. */
export interface Trace {
  /** Canonical. Past a name that does not exist, the rest is taken as written. */
  real: string;
  /** Of `real`, if it exists. */
  stats: Stats | undefined;
  /** Each symbolic link on the way. A final one stands for the file itself, not for a directory above it. */
  links: { path: string; final: boolean }[];
  /** Each directory that the path leaves by `..`. A link in its place would send the path elsewhere. */
  left: string[];
}

const LINK_LIMIT = 40;
const TEXT_LIMIT = 1 << 20;
const SMALL_DIRECTORY = 16384;
const LSTAT = { throwIfNoEntry: false } as const;

/** One survey's view of the disk. It remembers what it has seen, so it must not outlive that survey. */
export class Disk {
  readonly #stats = new Map<string, Stats | undefined>();
  /** The names in a directory, in lower case, since its file system may ignore case. */
  readonly #names = new Map<string, Set<string>>();
  readonly #directories = new Map<string, Trace>();

  /** Frees the memory of a survey that is over. */
  forget(): void {
    for (const seen of [this.#stats, this.#names, this.#directories]) seen.clear();
  }

  /** Does not follow the last name. Undefined if the path is missing or out of reach. */
  stat(path: string): Stats | undefined {
    if (this.#stats.has(path)) return this.#stats.get(path);
    let stats: Stats | undefined;
    try {
      if (!this.#isKnownMissing(path)) stats = lstatSync(fsPath(path), LSTAT);
    } catch {
      // Not a directory, not searchable or too long: to the cage as good as missing.
    }
    this.#stats.set(path, stats);
    return stats;
  }

  trace(path: string): Trace {
    const directory = parentOf(path);
    let above = this.#directories.get(directory);
    if (!above) {
      above = directory === "/" ? { real: "/", stats: this.stat("/"), links: [], left: [] } : this.trace(directory);
      above = { ...above, links: above.links.map((link) => ({ ...link, final: false })) };
      this.#directories.set(directory, above);
    }
    return this.#step(above, path.slice(path.lastIndexOf("/") + 1));
  }

  /** Most of the names asked for in a home or a project do not exist, and one listing says so quicker than a look at each. */
  preload(path: string): void {
    const names = (this.stat(path)?.size ?? Infinity) <= SMALL_DIRECTORY ? this.list(path) : [];
    // A name outside ASCII may fold to one inside.
    const plain = names.length > 0 && /^[ -~]*$/.test(names.join(""));
    if (plain) this.#names.set(path, new Set(names.map((name) => name.toLowerCase())));
  }

  /** Names only; none if it cannot be read. */
  list(path: string): string[] {
    try {
      return this.stat(path) ? readdirSync(fsPath(path), "buffer").map(decodeName) : [];
    } catch {
      return [];
    }
  }

  /** The paths of the symbolic links in a directory. */
  links(path: string): string[] {
    const entries = this.stat(path) ? readableEntries(path) : [];
    return entries.filter((entry) => entry.isSymbolicLink()).map(({ name }) => childOf(path, decodeName(name)));
  }

  text(path: string): string | undefined {
    const { real, stats } = this.trace(path);
    const bytes = stats?.isFile() ? readBounded(real, TEXT_LIMIT) : undefined;
    return bytes && decodeName(bytes);
  }

  /** Asks the kernel, with `fs.constants.R_OK` and its kin. */
  allows(path: string, mode: number): boolean {
    try {
      accessSync(fsPath(path), mode);
      return true;
    } catch {
      return false;
    }
  }

  identity(path: string): Identity | undefined {
    const stats = this.stat(path);
    // Some file systems use all 64 bits of an inode number.
    const exact =
      !stats || Number.isSafeInteger(stats.ino) ? stats : lstatSync(fsPath(path), { ...LSTAT, bigint: true });
    return exact && `${exact.dev}:${exact.ino}`;
  }

  #isKnownMissing(path: string): boolean {
    const [directory, name] = [parentOf(path), nameOf(path)];
    if (name === "" || name === "." || name === "..") return false;
    if (this.#stats.has(directory) && !this.#stats.get(directory)) return true;
    return this.#names.get(directory)?.has(name.toLowerCase()) === false;
  }

  #step(above: Trace, name: string): Trace {
    let { real, stats, links, left } = above;
    const pending = [name];
    for (let next = pending.pop(); next !== undefined; next = pending.pop()) {
      if (next === "" || next === ".") continue;
      const reachable = next === ".." || stats?.isDirectory();
      if (next === "..") left = [...left, real];
      real = next === ".." ? parentOf(real) : childOf(real, next);
      stats = reachable ? this.stat(real) : undefined;
      if (!stats?.isSymbolicLink()) continue;
      const target = links.length < LINK_LIMIT ? readLink(real) : undefined;
      links = [...links, { path: real, final: pending.every((rest) => rest === "") }];
      if (target === undefined) return { real, stats: undefined, links, left };
      pending.push(...target.split("/").reverse());
      real = target.startsWith("/") ? "/" : parentOf(real);
      stats = this.stat(real);
    }
    return { real, stats, links, left };
  }
}
