// The broker knows a protected file, and each directory above one, by its inode. Once that is freed, a file system may
// give its number to an ordinary file, which the run could then not change. An open descriptor keeps it in use.
import { closeSync, constants, openSync } from "node:fs";
import { inDirectoryOf, O_PATH } from "../../core/fs/pinned.js";

const MOST_KEPT = 500;

export class KeptInodes {
  readonly #byPath = new Map<string, number>();

  /** Call before a removal. Only the first file at a path can be one that the plan knew. */
  keep(path: string): void {
    if (this.#byPath.has(path) || this.#byPath.size >= MOST_KEPT) return;
    try {
      const fd = inDirectoryOf(path, (directory, name) => openSync(directory.at(name), O_PATH | constants.O_NOFOLLOW));
      this.#byPath.set(path, fd);
    } catch {
      // Nothing is there, so nothing will be freed.
    }
  }

  release(): void {
    for (const fd of this.#byPath.values()) closeSync(fd);
    this.#byPath.clear();
  }
}
