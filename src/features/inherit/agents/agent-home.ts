import { createHash, randomBytes } from "node:crypto";
import { chmodSync, mkdirSync, renameSync, rmdirSync, rmSync, unlinkSync, writeFileSync } from "node:fs";
import { CageError } from "../../../core/contract/errors.js";
import { readBounded } from "../../../core/fs/read.js";
import { isWithin } from "../../../core/base/names.js";
import { nameOf } from "../../../core/base/paths.js";
import { errnoOf } from "../../../core/state/state-files.js";
import { Pinned } from "../../../core/fs/pinned.js";
import type { Hole } from "../../../core/contract/plan.js";

/** Where things go that a copy replaces, in HOME. */
export const REPLACED = ".runcage-replaced";
/** Claude Code's state file grows with use. */
const MOST_BYTES = 64 * 1024 ** 2;

/** Something in HOME. It has `bytes` only if it is a readable, regular file with one name. */
export interface Present {
  bytes: Buffer | undefined;
  executable: boolean;
}

/** The run's HOME. Earlier runs have written it and others may be doing so now, so no link in it is followed. */
export class AgentHome {
  /** The paths whose content was moved to `REPLACED`. */
  readonly replaced: string[] = [];

  constructor(
    readonly path: string,
    private readonly holes: Hole[],
  ) {}

  read(path: string): Present | undefined {
    return this.#inParent(path, false, (directory, name) => {
      if (!directory.stat(name)) return undefined;
      const file = directory.child(name);
      try {
        const isPlain = file.stats.isFile() && file.stats.nlink === 1n;
        const bytes = isPlain ? readBounded(file.self, MOST_BYTES) : undefined;
        return { bytes, executable: (file.stats.mode & 0o100n) !== 0n };
      } finally {
        file.close();
      }
    });
  }

  /** The names in a directory. Undefined for anything else. */
  list(path: string): string[] | undefined {
    return this.#inParent(`${path}/.`, false, (directory) => directory.names());
  }

  /** Never writes into a file that exists, and a reader sees the old one or the new. */
  write(path: string, bytes: Buffer | string, executable = false): void {
    this.#inParent(path, true, (directory, name) => {
      const draft = directory.at(`.runcage-${randomName()}`);
      try {
        writeFileSync(draft, bytes, { flag: "wx", mode: executable ? 0o700 : 0o600 });
        renameSync(draft, directory.at(name));
      } finally {
        rmSync(draft, { force: true });
      }
    });
  }

  /** Removes a file, and then the directories that this leaves empty. */
  remove(path: string): void {
    this.#inParent(path, false, (directory, name) => despite(["ENOENT"], () => unlinkSync(directory.at(name))));
    const names = path.split("/");
    for (let depth = names.length - 1; depth > 1; depth--) {
      this.#inParent(names.slice(0, depth).join("/"), false, (directory, name) =>
        despite(["ENOENT", "ENOTEMPTY", "ENOTDIR"], () => rmdirSync(directory.at(name))),
      );
    }
  }

  /** Keeps a file's content, while the file stays for whoever is reading it. The same content is kept once. */
  keepAside(path: string, bytes: Buffer): void {
    this.write(`${REPLACED}/${asideName(path, digestOf(bytes))}`, bytes);
    this.replaced.push(path);
  }

  /** For whatever lies there. */
  moveAside(path: string): void {
    const hole = this.holes.find((each) => isWithin(each.path, `${this.path}/${path}`));
    // The run's rules are already planned, and would not close it under a new name.
    if (hole) {
      const message = `${hole.path} is closed (${hole.rule}), and lies where the agent's settings go. Remove it.`;
      throw new CageError("STATE_UNAVAILABLE", message);
    }
    const target = path === REPLACED ? `${path}.${randomName()}` : `${REPLACED}/${asideName(path, randomName())}`;
    this.#inParent(path, false, (directory, name) => {
      // To move a directory takes the right to write it.
      this.list(path);
      this.#inParent(target, true, (aside, newName) =>
        despite(["ENOENT"], () => renameSync(directory.at(name), aside.at(newName))),
      );
    });
    this.replaced.push(path);
  }

  /** With `makes`, the directories on the way are made, and what is in their way is moved aside. */
  #inParent<Result>(
    path: string,
    makes: boolean,
    work: (directory: Pinned, name: string) => Result,
  ): Result | undefined {
    const names = path.split("/");
    let directory = usable(Pinned.directory(this.path));
    try {
      for (const [at, name] of names.slice(0, -1).entries()) {
        const stats = directory.stat(name);
        const parent = directory;
        if (!stats?.isDirectory()) {
          if (!makes) return undefined;
          if (stats) this.moveAside(names.slice(0, at + 1).join("/"));
          despite(["EEXIST"], () => mkdirSync(parent.at(name), 0o700));
        }
        directory = usable(parent.subdirectory(name));
        parent.close();
      }
      return work(directory, names.at(-1) as string);
    } finally {
      directory.close();
    }
  }
}

export function digestOf(content: Buffer | string): string {
  return createHash("sha256").update(content).digest("hex");
}

/** A run could hide the user's rules from the next one by taking these rights away. */
function usable(directory: Pinned): Pinned {
  const mode = Number(directory.stats.mode) & 0o7777;
  if ((mode & 0o700) !== 0o700) chmodSync(directory.self, mode | 0o700);
  return directory;
}

/** Another run of the same workspace may be starting, and doing the same. */
function despite(errnos: string[], work: () => void): void {
  try {
    work();
  } catch (error) {
    if (!errnos.includes(errnoOf(error) ?? "")) throw error;
  }
}

function asideName(path: string, unique: string): string {
  return `${unique.slice(0, 12)}-${nameOf(path).slice(-50)}`;
}

function randomName(): string {
  return randomBytes(6).toString("hex");
}
