import {
  chmodSync,
  closeSync,
  constants,
  fstatSync,
  lstatSync,
  openSync,
  readdirSync,
  type BigIntStats,
} from "node:fs";
import { decodeName, fsPath } from "../base/names.js";
import { nameOf, parentOf } from "../base/paths.js";

/** Node lacks the name. The value is that of x86-64 and arm64. */
export const O_PATH = 0o10000000;
export const MODE_BITS = 0o7777;

/**
 * A file or directory that is held open, and reached through /proc/self/fd. Whatever happens to its path meanwhile, and
 * however long that path is, no link is followed on the way to it.
 */
export class Pinned {
  readonly #fd: number;
  readonly stats: BigIntStats;
  /** The mode to leave behind. */
  #finalMode: number | undefined;

  private constructor(path: string | Buffer, flags: number) {
    // probe home-links-not-followed: without constants.O_NOFOLLOW
    // probe inherit-home-pinned: without constants.O_NOFOLLOW
    // probe pins-follow-no-link: without constants.O_NOFOLLOW
    this.#fd = openSync(path, O_PATH | constants.O_NOFOLLOW | flags);
    this.stats = fstatSync(this.#fd, { bigint: true });
  }

  /** Fails with ENOTDIR if any name in the absolute path is a link. */
  static directory(path: string): Pinned {
    let pinned = new Pinned("/", constants.O_DIRECTORY);
    for (const name of path.split("/").filter(Boolean)) {
      const parent = pinned;
      try {
        pinned = parent.subdirectory(name);
      } finally {
        parent.close();
      }
    }
    return pinned;
  }

  get fd(): number {
    return this.#fd;
  }

  /** The path for a call on this very file. */
  get self(): string {
    return `/proc/self/fd/${this.#fd}`;
  }

  /** The path for a call that does not follow its last name. */
  at(name: string): string | Buffer {
    return fsPath(`${this.self}/${name}`);
  }

  subdirectory(name: string): Pinned {
    return new Pinned(this.at(name), constants.O_DIRECTORY);
  }

  /** Opens nothing for reading, so a FIFO or a device does not notice. */
  child(name: string): Pinned {
    return new Pinned(this.at(name), 0);
  }

  stat(name: string): BigIntStats | undefined {
    return lstatSync(this.at(name), { bigint: true, throwIfNoEntry: false });
  }

  names(): string[] {
    return readdirSync(this.self, "buffer").map(decodeName).sort();
  }

  /** Gives the owner these permission bits until `close`. A run can take them away, to hide what it did. */
  unlock(bits: number): void {
    const mode = Number(this.stats.mode) & MODE_BITS;
    if ((mode & bits) === bits || this.stats.uid === 0n || Number(this.stats.uid) !== process.geteuid?.()) return;
    chmodSync(this.self, mode | bits);
    this.#finalMode ??= mode;
  }

  setModeOnClose(mode: number): void {
    this.#finalMode = mode;
  }

  close(): void {
    try {
      if (this.#finalMode !== undefined) chmodSync(this.self, this.#finalMode);
    } finally {
      closeSync(this.#fd);
    }
  }
}

/** Calls `work` on the directory that holds a canonical path. Fails with ENOTDIR if a link lies on the way. */
export function inDirectoryOf<Result>(path: string, work: (directory: Pinned, name: string) => Result): Result {
  const directory = Pinned.directory(parentOf(path));
  try {
    return work(directory, nameOf(path));
  } finally {
    directory.close();
  }
}
