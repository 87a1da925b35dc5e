import type { Hole } from "../contract/plan.js";
import type { Trace } from "./disk.js";
import { parentOf } from "../base/paths.js";

/** Holes by path. A secret outranks a protected path, and otherwise the first rule stays. */
export class Holes {
  readonly #byPath = new Map<string, Hole>();

  constructor(holes: Hole[] = []) {
    for (const hole of holes) this.add(hole);
  }

  add(hole: Hole): void {
    const known = this.#byPath.get(hole.path);
    if (!known || (known.kind === "protected" && hole.kind === "secret")) this.#byPath.set(hole.path, hole);
  }

  /** A path's target, and every link on the way: whoever can replace one of those chooses the target. */
  addTrace({ real, stats, links }: Trace, kind: Hole["kind"], rule: string): void {
    for (const link of links) this.add({ path: link.path, kind: link.final ? kind : "protected", rule });
    // A secret is often switched off with a link to /dev/null.
    if (!stats?.isCharacterDevice()) this.add({ path: real, kind, rule });
  }

  /** The strictest hole at the path or above it. */
  around(path: string): Hole | undefined {
    let found: Hole | undefined;
    for (let at = path; ; at = parentOf(at)) {
      const hole = this.#byPath.get(at);
      if (hole?.kind === "secret") return hole;
      found ??= hole;
      if (at === "/") return found;
    }
  }

  /** Without those that another makes redundant. */
  list(): Hole[] {
    // Most holes share their directory with many others.
    const directories = new Map<string, Hole | undefined>();
    return [...this.#byPath.values()].filter(({ path, kind }) => {
      const directory = parentOf(path);
      if (!directories.has(directory)) directories.set(directory, this.around(directory));
      const above = path === "/" ? undefined : directories.get(directory);
      return !above || (above.kind === "protected" && kind === "secret");
    });
  }
}
