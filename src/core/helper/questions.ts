export interface Endpoint {
  address: string;
  port: number;
}

/** A `connect` to an address that is not on loopback. */
export interface RemoteConnect extends Endpoint {
  /** Whether the socket is a blocking one. */
  blocks: boolean;
}

/** A call that would change a protected path. `native/broker/vetted.c` says when each is asked about. */
export interface ProtectedChange {
  /**
   * `create` is an exclusive open, and `write` and `truncate` are the others. `reserved` creates a secret's name beside
   * another, and `message` is git's writing of a commit's message. `git-directory` makes a `.git`, or a directory in it that
   * begins a migration. The last three are renames: of an ordinary file onto a protected name, of a protected name, and
   * onto `index`.
   */
  operation:
    | "create"
    | "write"
    | "truncate"
    | "reserved"
    | "mkdir"
    | "git-directory"
    | "unlink"
    | "rmdir"
    | "chmod"
    | "message"
    | "replace"
    | "commit"
    | "index";
  mode: number;
  path: string;
  /** What is renamed, or "". */
  source: string;
}

/** A file as the broker has just seen it. `native/broker/arrivals.h` describes it. */
export interface Questioned {
  path: string;
  /** The `NAME` flags of its name, or 0 if that is no secret's. */
  flags: number;
  /** Of its content, as `brokerDigest` gives it. "0" if there is none. */
  digest: string;
}

/** What the broker can ask about, each with its subject. A handler in C asks with `consult`. */
export interface Subjects {
  /** May the run connect to this port of the machine, on which a program outside the cage listens? */
  "local-service": Endpoint;
  /** Where is this socket to be led? A yes has `PORT TICKET`. A no has an errno, or else is recorded by the broker. */
  remote: RemoteConnect;
  /** May the run connect to this Unix socket, which it did not bind? The subject is `DEVICE:INODE:BIRTH`. */
  "unix-socket": string;
  /** Is the caller to take this as done? For `create`, the text is the file to open in its place. */
  "protected-change": ProtectedChange;
  /** Can `git worktree remove`, which begins with this path, go through? The text "refused" stops it. */
  "worktree-removal": string;
  /** A chance to finish such changes before the caller goes on. Yes if the next call is to ask again. */
  settle: undefined;
  /** Is there a stand-in for this closed file? The reply's text is its path. */
  "stand-in": Questioned;
  /** Are all of these ordinary? Each may have become a secret since the start. */
  judge: Questioned[];
}

export type Topic = keyof Subjects;

export interface Reply {
  allowed: boolean;
  /** For the handler in C, such as a path. */
  text?: string;
}

export interface Asker {
  /** The thread whose call waits. */
  thread: number;
  /** Aborted when the answer no longer counts: its time is up, or the run is over. */
  signal: AbortSignal;
}

export type Answerer<Asked extends Topic> = (subject: Subjects[Asked], asker: Asker) => Reply | Promise<Reply>;

/** A topic without an answerer is refused, and so is a question whose answerer throws. */
export type Answerers = { [Asked in Topic]?: Answerer<Asked> };

interface TopicRow<Subject> {
  read(subject: string): Subject;
  /** How long the call may be kept waiting. Meanwhile the caller takes no signal but one that kills it. */
  patienceMs: number;
}

export const TOPICS: { [Asked in Topic]: TopicRow<Subjects[Asked]> } = {
  "local-service": { read: readEndpoint, patienceMs: 60_000 },
  remote: {
    read: (subject) => ({ blocks: subject[0] === "1", ...readEndpoint(subject.slice(2)) }),
    patienceMs: 60_000,
  },
  "unix-socket": { read: String, patienceMs: 20_000 },
  "protected-change": { read: readChange, patienceMs: 120_000 },
  "worktree-removal": { read: (path) => path, patienceMs: 120_000 },
  settle: { read: () => undefined, patienceMs: 120_000 },
  "stand-in": { read: readQuestioned, patienceMs: 20_000 },
  judge: { read: (text) => text.split("//").filter(Boolean).map(readQuestioned), patienceMs: 60_000 },
};

/** `127.0.0.1:80` or `[::1]:80`. */
function readEndpoint(subject: string): Endpoint {
  const colon = subject.lastIndexOf(":");
  return { address: subject.slice(0, colon).replace(/^\[|\]$/g, ""), port: Number(subject.slice(colon + 1)) };
}

/** `FLAGS DIGEST PATH`. */
function readQuestioned(subject: string): Questioned {
  const [, flags, digest = "0", path = ""] = /^(\d+) (\d+) (.*)$/s.exec(subject) ?? [];
  return { path, flags: Number(flags), digest };
}

/** `OPERATION MODE PATH`, and for a rename a slash and the source. */
function readChange(subject: string): ProtectedChange {
  const [, operation, mode = "", path = "", source = ""] = /^([\w-]+) (\d+) (.*?)(?:\/(\/.*))?$/s.exec(subject) ?? [];
  return { operation: operation as ProtectedChange["operation"], mode: parseInt(mode, 8), path, source };
}
