import { existsSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { readBounded, readLink } from "../../core/fs/read.js";
import { fsPath } from "../../core/base/names.js";
import { MIB, readVersion, Refused, type Version } from "../files/versions.js";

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
    const draft = this.openLasting(thread, { content: Buffer.alloc(0), executable: false });
    this.#open.add(draft);
    return draft;
  }

  /** One that begins as `start`, and whose number the caller bounds. */
  openLasting(thread: number, start: Version): Draft {
    this.#made++;
    const draft = { file: `${this.directory}/draft-${this.#made}`, thread };
    writeFileSync(fsPath(draft.file), start.content, { flag: "wx", mode: start.executable ? 0o755 : 0o644 });
    return draft;
  }

  /** What it holds now, with the mode that the run has given it. */
  read({ file }: Draft, limit: number): Version {
    const version = readVersion(file, limit);
    if (!version) throw new Error("Its draft is gone.");
    return version;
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
    return readdirSync(`/proc/${thread}/fd`).some((fd) => readLink(`/proc/${thread}/fd/${fd}`) === file);
  } catch {
    return false;
  }
}
