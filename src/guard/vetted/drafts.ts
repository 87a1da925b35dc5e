import { existsSync, readdirSync, readFileSync, readlinkSync, rmSync, writeFileSync } from "node:fs";
import { readBounded } from "../../core/fs/read.js";
import { fsPath } from "../../core/base/names.js";
import { MIB, Refused } from "../files/versions.js";

/** A private file that the run writes in the belief that it has a protected name. */
export interface Draft {
  file: string;
  /** The thread that opened it. */
  thread: number;
}

const OPEN_LIMIT = 64;

export class Drafts {
  readonly #open = new Set<Draft>();
  #made = 0;

  constructor(private readonly directory: string) {}

  open(thread: number): Draft {
    if (this.#open.size >= OPEN_LIMIT) throw new Refused(`${OPEN_LIMIT} protected files are being written already.`);
    this.#made++;
    const draft = { file: `${this.directory}/draft-${this.#made}`, thread };
    writeFileSync(fsPath(draft.file), "", { flag: "wx", mode: 0o600 });
    this.#open.add(draft);
    return draft;
  }

  /** Reads it once. Only these bytes are judged and installed, whatever the run goes on to write. */
  take(draft: Draft, limit: number): Buffer {
    const content = readBounded(draft.file, limit);
    this.discard(draft);
    if (!content) throw new Refused(`The new content is larger than ${limit / MIB} MiB.`);
    return content;
  }

  discard(draft: Draft): void {
    this.#open.delete(draft);
    rmSync(fsPath(draft.file), { force: true });
  }
}

/**
 * A hint as to when to look, and no more: the run can keep the file open where this does not see it. Until its own
 * thread is the `asker` again, it may not even have been opened.
 */
export function isBeingWritten({ file, thread }: Draft, asker: number): boolean {
  if (asker !== thread) return existsSync(`/proc/${thread}`);
  try {
    return readdirSync(`/proc/${thread}/fd`).some((fd) => linkAt(`/proc/${thread}/fd/${fd}`) === file);
  } catch {
    return false;
  }
}

/** Tells git from `rm` and `cp`, which are better served by an error. Whoever poses as git gains only what git would. */
export function isGit(thread: number): boolean {
  return /\/git(?:-[a-z-]+)?$/.test(linkAt(`/proc/${thread}/exe`));
}

/** Whether that thread is a `git add`. This too is a hint, against accidents. */
export function isAdding(thread: number): boolean {
  try {
    const words = readFileSync(`/proc/${thread}/cmdline`, "latin1").split("\0");
    return words.includes("add") || words.includes("stage");
  } catch {
    return false;
  }
}

function linkAt(path: string): string {
  try {
    return readlinkSync(path);
  } catch {
    return "";
  }
}
