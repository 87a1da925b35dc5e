import { createHash } from "node:crypto";
import { readBounded } from "../../core/fs/read.js";
import { isWithinAny, nameOf, parentOf } from "../../core/base/paths.js";
import type { Hole } from "../../core/contract/plan.js";
import { namesMeaning } from "../../core/policy/data.js";
import type { Disk } from "../../core/policy/disk.js";
import type { Holes } from "../../core/policy/holes.js";
import type { Site } from "../../core/policy/site.js";
import { listedStartupFiles } from "../../core/policy/startup/trees.js";

/** What git has stored under one name, in an index or a commit. */
export interface Entry {
  /** Relative to the checkout. */
  name: string;
  mode: string;
  id: string;
}

export const GITLINK = "160000";
const COMPARED_LIMIT = 16 << 20;

/** The paths that the run could not write itself, and so must not get written or stored by the user's git. */
export class Guarded {
  /** A file in the place of one of these would replace the directory, and the hole with it. */
  readonly #above = new Set<string>();
  readonly #disk: Disk;
  readonly #startup: RegExp;
  #isReserved: ((name: string) => boolean) | undefined;

  /** `holes` are those within the writable trees. */
  constructor(
    private readonly site: Site,
    private readonly holes: Holes,
    private readonly lifted: string[],
  ) {
    this.#disk = site.disk;
    this.#startup = atAnyDepth(listedStartupFiles(site));
    for (const { path } of holes.all) {
      for (let at = parentOf(path); at !== "/" && !this.#above.has(at); at = parentOf(at)) this.#above.add(at);
    }
  }

  holeAround(path: string): Hole | undefined {
    return this.holes.around(path);
  }

  hasHoleBelow(directory: string): boolean {
    return this.#above.has(directory);
  }

  secretsBelow(checkout: string): string[] {
    const secrets = this.holes
      .allBeneath(checkout)
      .filter(({ kind, path }) => kind === "secret" && this.#disk.stat(path));
    return secrets.map(({ path }) => path.slice(checkout.length + 1));
  }

  kindOf(checkout: string, { name, mode }: Entry): Hole["kind"] | undefined {
    const path = `${checkout}/${name}`;
    const hole = this.holes.around(path);
    if (hole) return hole.kind;
    // A submodule leaves the directory as it is.
    if (mode === GITLINK) return undefined;
    if (this.#above.has(path)) return "protected";
    if (this.#startup.test(name)) return "protected";
    this.#isReserved ??= reservedNames(this.site);
    if (!this.#isReserved(nameOf(path)) || this.lifted.includes(path)) return undefined;
    // One that is in a tree and is no hole is the run's own file.
    return isWithinAny(path, this.site.trees) && this.#disk.stat(path) ? undefined : "secret";
  }

  /** Whether the checkout has this very content already, so that git would install nothing. */
  isInstalled(checkout: string, { name, mode, id }: Entry): boolean {
    const path = `${checkout}/${name}`;
    if (!mode.startsWith("100") || this.#disk.trace(path).real !== path) return false;
    const content = readBounded(path, COMPARED_LIMIT);
    const hash = createHash(id.length === 40 ? "sha1" : "sha256");
    return !!content && hash.update(`blob ${content.length}\0`).update(content).digest("hex") === id;
  }
}

/** Matches a name that is one of `paths` or leads through one, in whichever directory. */
function atAnyDepth(paths: string[]): RegExp {
  const escaped = paths.map((path) => path.replace(/[^\w/]/g, "\\$&"));
  return new RegExp(`(?:^|/)(?:${escaped.join("|")})(?:/|$)`);
}

/** The secrets that no run may create beside another. Other secrets' names are too common among test files. */
function reservedNames({ data }: Site): (name: string) => boolean {
  const [reserved, harmless] = (["reserved", "harmless"] as const).map((meaning) => {
    const patterns = namesMeaning(data, meaning).map((each) => each.replaceAll(".", "\\.").replaceAll("*", ".*"));
    return new RegExp(`^(?:${patterns.join("|")})$`, "is");
  });
  return (name) => !!reserved?.test(name) && !harmless?.test(name);
}
