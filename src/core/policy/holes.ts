import { isWithin } from "../base/names.js";
import { isBelow, parentOf } from "../base/paths.js";
import type { Hole } from "../contract/plan.js";
import type { Size } from "./data.js";
import type { RuleName } from "./rules.js";

/** A hole with what the policy knows of it. */
export interface KnownHole extends Hole {
  rule: RuleName;
  /** The path that the rule named. It differs for a link's target, or another name of the same file. */
  source: string;
  /** Set if it exists and may have links in it, or other names. */
  search?: Size | undefined;
}

/** Holes by path. A secret outranks a protected path, and otherwise the first rule stays. */
export class Holes {
  readonly #byPath = new Map<string, KnownHole>();

  /** Each of `kept` is open though it lies in `stateDir`, so only holes at it or in it count there. */
  constructor(
    readonly all: KnownHole[],
    private readonly kept: string[] = [],
  ) {
    for (const hole of all) {
      const known = this.#byPath.get(hole.path);
      // probe secret-outranks-protected: false
      const isStricter = known?.kind === "protected" && hole.kind === "secret";
      if (!known || isStricter) this.#byPath.set(hole.path, hole);
    }
  }

  with(more: KnownHole[]): Holes {
    return more.length === 0 ? this : new Holes(this.all.concat(more), this.kept);
  }

  only(isKept: (hole: KnownHole) => boolean): Holes {
    return new Holes(this.all.filter(isKept), this.kept);
  }

  /** The strictest hole at the path or above it. */
  around(path: string): KnownHole | undefined {
    let found: KnownHole | undefined;
    for (let at = path; ; at = parentOf(at)) {
      const hole = this.#byPath.get(at);
      if (hole?.kind === "secret") return hole;
      found ??= hole;
      if (at === "/" || this.kept.includes(at)) return found;
    }
  }

  isClosed(path: string): boolean {
    return this.around(path)?.kind === "secret";
  }

  /** Every hole at the path or above it, each rule that names one included. */
  allAround(path: string): KnownHole[] {
    const top = this.kept.find((directory) => isWithin(path, directory)) ?? "/";
    return this.all.filter((hole) => isWithin(path, hole.path) && isWithin(hole.path, top));
  }

  allBeneath(path: string): KnownHole[] {
    return this.all.filter((hole) => isBelow(hole.path, path));
  }

  /** As a plan shows them, without those that another makes redundant. */
  list(): Hole[] {
    // Most holes share their directory with many others.
    const directories = new Map<string, Hole | undefined>();
    const listed: Hole[] = [];
    for (const { path, kind, rule } of this.#byPath.values()) {
      const directory = parentOf(path);
      if (!directories.has(directory)) directories.set(directory, this.around(directory));
      const above = path === "/" || this.kept.includes(path) ? undefined : directories.get(directory);
      if (!above || (above.kind === "protected" && kind === "secret")) listed.push({ path, kind, rule });
    }
    return listed;
  }
}
