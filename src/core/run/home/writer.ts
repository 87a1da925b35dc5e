import { randomBytes } from "node:crypto";
import { sha256 } from "../../base/digest.js";
import { isWithin } from "../../base/names.js";
import { nameOf } from "../../base/paths.js";
import { CageError } from "../../contract/errors.js";
import type { Hole } from "../../contract/plan.js";
import { HostileTree } from "../../fs/hostile-tree.js";

/** Where things go that a copy replaces, in HOME. */
export const REPLACED = ".runcage-replaced";
/** Claude Code's state file grows with use. */
const MOST_BYTES = 64 * 1024 ** 2;

/** Something in HOME. It has `bytes` only if it is a readable, regular file with one name. */
interface Present {
  bytes: Buffer | undefined;
  executable: boolean;
}

/** The one writer of the run's HOME, in which nothing that a run has left is lost: what lies in the way is kept aside. */
export class HomeWriter {
  /** The paths whose content was moved to `REPLACED`. */
  readonly replaced: string[] = [];
  readonly #tree: HostileTree;

  constructor(
    readonly path: string,
    private readonly holes: Hole[],
  ) {
    this.#tree = new HostileTree(path, { restoresRights: true, clearWay: (inWay) => this.moveAside(inWay) });
  }

  read(path: string): Present | undefined {
    const file = this.#tree.read(path, MOST_BYTES);
    if (file.problem === "missing") return undefined;
    return { bytes: file.bytes, executable: !file.problem && (file.stats.mode & 0o100n) !== 0n };
  }

  /** The names in a directory. Undefined for anything else. */
  list(path: string): string[] | undefined {
    return this.#tree.list(path);
  }

  write(path: string, bytes: Buffer | string, executable = false): void {
    this.#tree.write(path, bytes, { mode: executable ? 0o700 : 0o600 });
  }

  /** Makes a symlink, unless the name is taken. */
  link(path: string, target: string): void {
    this.#tree.link(path, target);
  }

  /** Removes a file, and then the directories that this leaves empty, but for the topmost. */
  remove(path: string): void {
    this.#tree.remove(path);
    const names = path.split("/");
    for (let depth = names.length - 1; depth > 1; depth--) this.#tree.removeIfEmpty(names.slice(0, depth).join("/"));
  }

  removeIfEmpty(path: string): void {
    if (this.list(path)?.length === 0) this.#tree.removeIfEmpty(path);
  }

  /** Keeps a file's content, while the file stays for whoever is reading it. The same content is kept once. */
  keepAside(path: string, bytes: Buffer): void {
    this.write(asidePath(path, sha256(bytes)), bytes);
    this.replaced.push(path);
  }

  /** For whatever lies there. */
  moveAside(path: string): void {
    const hole = this.holes.find((each) => isWithin(each.path, `${this.path}/${path}`));
    // The run's rules are already planned, and would not close it under a new name.
    if (hole) {
      const message = `${hole.path} is closed (${hole.rule}), and lies where your settings go. Remove it.`;
      throw new CageError("STATE_UNAVAILABLE", message);
    }
    const unique = randomBytes(6).toString("hex");
    this.#tree.move(path, path === REPLACED ? `${path}.${unique}` : asidePath(path, unique));
    this.replaced.push(path);
  }
}

function asidePath(path: string, unique: string): string {
  return `${REPLACED}/${unique.slice(0, 12)}-${nameOf(path).slice(-50)}`;
}
