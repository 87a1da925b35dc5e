import { isWithin } from "../../../core/base/names.js";
import { childOf } from "../../../core/base/paths.js";
import type { Pinned } from "../../../core/fs/pinned.js";
import { pinRoot } from "../snapshot/take.js";

/** Holds the directories from a tree's top down to the one in use, each unlocked for its owner. */
export class Cursor {
  readonly #held: { path: string; directory: Pinned }[] = [];

  constructor(readonly roots: string[]) {}

  enter(path: string): Pinned {
    while (this.#held.length > 0 && !isWithin(path, this.#held.at(-1)?.path ?? "")) this.#held.pop()?.directory.close();
    let last = this.#held.at(-1);
    if (!last) {
      const root = this.roots.find((each) => isWithin(path, each));
      if (!root) throw new Error(`${path} lies in no saved tree`);
      last = this.#hold(root, pinRoot(root));
    }
    for (const name of path.slice(last.path.length).split("/").slice(1))
      last = this.#hold(childOf(last.path, name), last.directory.subdirectory(name));
    return last.directory;
  }

  close(): void {
    while (this.#held.length > 0) this.#held.pop()?.directory.close();
  }

  #hold(path: string, directory: Pinned): { path: string; directory: Pinned } {
    this.#held.push({ path, directory });
    directory.unlock(0o700);
    return { path, directory };
  }
}
