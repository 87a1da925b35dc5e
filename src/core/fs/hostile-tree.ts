import { chmodSync, mkdirSync, renameSync, rmdirSync, symlinkSync, unlinkSync } from "node:fs";
import { ignoring } from "../base/errors.js";
import { fsPath } from "../base/names.js";
import { MODE_BITS, Pinned } from "./pinned.js";
import { readRegular, type FileRead } from "./read.js";
import { replaceFile, type ReplaceOptions } from "./replace.js";

export interface TreeOptions {
  /** Called with the path of whatever lies where a directory must be made, to move it. Without this, that is ENOTDIR. */
  clearWay?(path: string): void;
  /** Gives the owner back all rights on each directory that is entered. A run can take them, to hide a file from the next. */
  restoresRights?: boolean;
}

type InParent<Result> = (directory: Pinned, name: string) => Result;

/**
 * A tree that earlier runs have written and others may be writing now, such as a run's HOME. No link in it is followed,
 * and no file in it is written into. Paths are relative to the root, which is absolute and canonical.
 */
export class HostileTree {
  readonly root: string;
  readonly #options: TreeOptions;

  constructor(root: string, options: TreeOptions = {}) {
    this.root = root;
    this.#options = options;
  }

  /** Reads only a regular file with one name. It is `missing` also if something on the way is no directory. */
  read(path: string, maxBytes: number): FileRead {
    const read: InParent<FileRead> = (directory, name) => readRegular({ directory, name }, { maxBytes, oneName: true });
    return this.inExistingParent(path, read) ?? { problem: "missing" };
  }

  /** The names in a directory. Undefined for anything else. */
  list(path: string): string[] | undefined {
    return this.inExistingParent(`${path}/.`, (directory) => directory.names());
  }

  write(path: string, content: Parameters<typeof replaceFile>[2], options?: ReplaceOptions): void {
    this.inParent(path, (directory, name) => replaceFile(directory, name, content, options));
  }

  /** Makes a symlink, unless the name is taken. */
  link(path: string, target: string): void {
    this.inParent(path, (directory, name) =>
      ignoring(["EEXIST"], () => symlinkSync(fsPath(target), directory.at(name))),
    );
  }

  makeDirectory(path: string): void {
    this.inParent(`${path}/.`, () => {});
  }

  /** Moves whatever lies at `from`, if anything does. */
  move(from: string, to: string): void {
    this.inExistingParent(from, (source, name) => {
      // To move a directory takes the right to write it, which entering it restores.
      if (this.#options.restoresRights) this.list(from);
      this.inParent(to, (target, newName) =>
        ignoring(["ENOENT"], () => renameSync(source.at(name), target.at(newName))),
      );
    });
  }

  /** Removes anything but a directory, if it is there. */
  remove(path: string): void {
    this.inExistingParent(path, (directory, name) => ignoring(["ENOENT"], () => unlinkSync(directory.at(name))));
  }

  removeIfEmpty(path: string): void {
    this.inExistingParent(path, (directory, name) =>
      ignoring(["ENOENT", "ENOTEMPTY", "ENOTDIR"], () => rmdirSync(directory.at(name))),
    );
  }

  /** Calls `work` on the directory that holds `path`, which is made if need be. */
  inParent<Result>(path: string, work: InParent<Result>): Result {
    return this.#walk(path, true, work) as Result;
  }

  /** The same, but gives undefined if there is no such directory. */
  inExistingParent<Result>(path: string, work: InParent<Result>): Result | undefined {
    return this.#walk(path, false, work);
  }

  #walk<Result>(path: string, makes: boolean, work: InParent<Result>): Result | undefined {
    const names = path.split("/");
    if (names.includes("..")) throw new Error(`${path} leads out of ${this.root}`);
    let directory = Pinned.directory(this.root);
    try {
      this.#restoreRights(directory);
      for (const [depth, name] of names.slice(0, -1).entries()) {
        const parent = directory;
        const stats = parent.stat(name);
        if (!stats?.isDirectory()) {
          if (!makes) return undefined;
          if (stats) this.#options.clearWay?.(names.slice(0, depth + 1).join("/"));
          // Another run of the same workspace may be starting, and making it too.
          ignoring(["EEXIST"], () => mkdirSync(parent.at(name), 0o700));
        }
        directory = parent.subdirectory(name);
        parent.close();
        this.#restoreRights(directory);
      }
      return work(directory, names.at(-1) as string);
    } finally {
      directory.close();
    }
  }

  #restoreRights(directory: Pinned): void {
    const mode = Number(directory.stats.mode) & MODE_BITS;
    if (this.#options.restoresRights && (mode & 0o700) !== 0o700) chmodSync(directory.self, mode | 0o700);
  }
}
