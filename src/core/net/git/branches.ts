// Which commit each branch is on, read from the forge's answer on its way to the run's git. The run chooses the request,
// and other answers carry text of its choice. So a list counts only if it begins the answer and has nothing but refs in it.
import { Transform } from "node:stream";
import { FLUSH } from "./packets.js";

/** Gets the repository's URL, and an id for the full name of each branch. */
export type BranchListener = (url: string, branches: Map<string, string>) => void;

/** Protocols 0 and 1 put these before their list. Protocol 2 sends it bare, in answer to `ls-refs`. */
const PREAMBLE = /^(?:# service=git-upload-pack|version 1)\n?$/;
/** After the name come the server's capabilities, or the ref's attributes. */
const REF_LINE = /^([0-9a-f]{40}|[0-9a-f]{64}) ([^\0\n ]+)(\0[^\n]*| [^\n]*)?\n?$/;
/** Those after this many are passed over. */
const MOST_BRANCHES = 5000;

/** Passes an answer on as it is. `onList` is called before the end of the list goes on. */
export function watchBranches(onList: (branches: Map<string, string>) => void): Transform {
  const list = new RefList();
  return new Transform({
    transform(chunk: Buffer, _, done) {
      const branches = list.read(chunk);
      if (branches && branches.size > 0) onList(branches);
      done(null, chunk);
    },
  });
}

class RefList {
  readonly #branches = new Map<string, string>();
  /** The start of a packet, with a character for each byte. */
  #unread = "";
  #hasRefs = false;
  #isInCapabilities = false;
  #isAtStart = true;
  #isOver = false;

  /** Gives the branches if the list ends in this chunk. */
  read(chunk: Buffer): Map<string, string> | undefined {
    if (!this.#isOver) this.#unread += chunk.toString("latin1");
    while (!this.#isOver && this.#unread.length >= FLUSH.length) {
      const digits = this.#unread.slice(0, FLUSH.length);
      if (digits === FLUSH && this.#hasRefs) {
        this.#isOver = true;
        return this.#branches;
      }
      const length = /^[0-9a-f]{4}$/.test(digits) ? Math.max(parseInt(digits, 16), FLUSH.length) : FLUSH.length;
      if (this.#unread.length < length) break;
      const text = this.#unread.slice(FLUSH.length, length);
      this.#unread = this.#unread.slice(length);
      if (!this.#isOpening(digits, text)) this.#addRef(text);
    }
    return undefined;
  }

  /** Over ssh, protocol 2 starts with the server's capabilities, and the first answer follows on the same stream. */
  #isOpening(digits: string, text: string): boolean {
    if (this.#isAtStart) this.#isInCapabilities = /^version 2\n?$/.test(text);
    this.#isAtStart = false;
    if (digits === FLUSH) this.#isInCapabilities = false;
    return this.#isInCapabilities || (!this.#hasRefs && (digits === FLUSH || PREAMBLE.test(text)));
  }

  #addRef(line: string): void {
    const [, id, name = "", rest = ""] = REF_LINE.exec(line) ?? [];
    if (!id) {
      // probe only-a-list-of-refs-counts: remove
      this.#isOver = true;
      return;
    }
    this.#hasRefs = true;
    // A symbolic ref may lead to a branch that runs can push.
    const isBranch = name.startsWith("refs/heads/") && !rest.startsWith(" symref-target:");
    if (isBranch && this.#branches.size < MOST_BRANCHES) this.#branches.set(Buffer.from(name, "latin1").toString(), id);
  }
}
