import { memoized } from "../../base/memo.js";
import { childOf, nameOf, parentOf } from "../../base/paths.js";
import { wildcardPattern } from "../../base/wildcards.js";
import { pathsOf } from "../data.js";
import type { Disk } from "../disk.js";
import type { Site } from "../site.js";

interface Entry {
  path: string;
  /** One for each name of the path. Only the last may have a wildcard. */
  patterns: RegExp[];
}

const entryFor = memoized((path: string): Entry => ({
  path,
  patterns: path.split("/").map((name) => wildcardPattern([name])),
}));

/** The start-up files that any directory may have, as `profiles/startup.json` lists them. */
export class ListedFiles {
  readonly #disk: Disk;
  readonly #plain: string[];
  readonly #wildcards: Entry[];
  /** Matches the name with which any of them begins. */
  readonly #firstNames: RegExp;
  /** What no wildcard stands for. */
  readonly #spared: Entry[];

  constructor({ data, settings, disk }: Site) {
    const { tree, instructions, harmless } = data.startup;
    // probe instructions-protected: []
    const obeyed = settings.traits.unattended ? instructions : [];
    const listed = pathsOf([...tree, ...obeyed]);
    this.#disk = disk;
    this.#firstNames = wildcardPattern(listed.map((path) => path.split("/", 1)[0] as string));
    this.#plain = listed.filter((path) => !path.includes("*"));
    // probe whole-agent-directory-protected: []
    this.#wildcards = listed.filter((path) => path.includes("*")).map(entryFor);
    this.#spared = pathsOf([...harmless, ...instructions]).map(entryFor);
  }

  /** At a tree's top, each name without a wildcard counts whether it exists or not. */
  atTop(root: string): string[] {
    return this.#plain.map((path) => childOf(root, path));
  }

  /** Those that exist, and are `found` or lie in it. */
  presentAt(found: string): string[] {
    const [directory, name] = [parentOf(found), nameOf(found)];
    const plain = this.#plain.filter((path) => path === name || path.startsWith(`${name}/`));
    const matched = this.#wildcards.flatMap((entry) => this.#matchesOf(entry, directory, name));
    const paths = [...new Set([...plain, ...matched])].map((path) => childOf(directory, path));
    return paths.filter((path) => this.#disk.trace(path).stats ?? this.#disk.trace(path).links.length > 0);
  }

  /** Whether a relative path is a start-up file or leads through one, in whichever directory. */
  covers(path: string): boolean {
    const names = path.split("/");
    if (!names.some((name) => this.#firstNames.test(name))) return false;
    const enclosed = `/${path}/`;
    if (this.#plain.some((each) => enclosed.includes(`/${each}/`))) return true;
    return names.some((_, at) => this.#wildcards.some((entry) => this.#standsFor(entry, names, at)));
  }

  #matchesOf(entry: Entry, directory: string, name: string): string[] {
    if (!entry.patterns[0]?.test(name)) return [];
    if (entry.patterns.length === 1) return [name];
    const inner = entry.path.slice(0, entry.path.lastIndexOf("/"));
    const names = this.#disk.list(this.#disk.trace(childOf(directory, inner)).real);
    return names.map((each) => `${inner}/${each}`).filter((path) => this.#standsFor(entry, path.split("/"), 0));
  }

  #standsFor(entry: Entry, names: string[], start: number): boolean {
    const fits = ({ patterns }: Entry): boolean =>
      start + patterns.length <= names.length &&
      patterns.every((pattern, at) => pattern.test(names[start + at] as string));
    return fits(entry) && !this.#spared.some(fits);
  }
}
