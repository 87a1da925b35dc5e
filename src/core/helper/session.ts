import type { ChildProcess } from "node:child_process";
import type { Warning } from "../contract/errors.js";
import type { LimitOutcome } from "../contract/report.js";
import { nameOf, parentOf } from "../base/paths.js";
import type { Stdio } from "../contract/run.js";
import { appendRequest, type LogAddition } from "./append.js";
import { invalidHelper, type HelperBinary } from "./binary.js";
import { BrokerLine, type BrokerListeners } from "./broker-line.js";
import { Channel } from "./channel.js";
import { readEnd, readLostOutput, type RunEnd } from "./ending.js";
import type { KernelFeatures } from "./features.js";
import { judgeRequest, readJudgements, type Judgement } from "./judge.js";
import { planMessage, type Launch } from "./plan-message.js";
import { readStamps, stampRequest, type Stamped, type StampRequest } from "./stamps.js";
import { listRequest, readFinds, readListings, walkRequest } from "./walk.js";
import type { Find, ListedEntry, WalkOptions, WalkRoot } from "./walk.js";
import type { Message, Outgoing } from "./wire.js";

const PROTOCOL_VERSION = "2";
const LOCK_PATIENCE_MS = 60_000;

export interface RunListeners extends BrokerListeners {
  onStarted?(): void;
  /** The command stopped itself on its terminal. */
  onSuspended?(pid: number): void;
  /** There is no place for spare inodes on this tree's mount. */
  onNoSpares?(tree: string): void;
  /** The clean-up left this path, since it holds files that no run made. */
  onKept?(path: string): void;
  /** An entry of the run's in /tmp was to be kept, and could not be moved. */
  onNotMoved?(path: string): void;
  /** This file is now a copy, apart from its other hard links. */
  onLinkParted?(path: string): void;
}

/**
 * The client of one helper process, with a method for each request of `native/main.c`. The helper answers them in
 * order, and runs at most one command. A step that it cannot take rejects with a `StepFailure`.
 */
export class Session {
  readonly child: ChildProcess;
  readonly digest: string;
  /** The helper's first words: what the kernel offers. */
  readonly features: Promise<KernelFeatures>;
  /** Rejects once the helper has gone, for a wait that would otherwise outlast it. */
  readonly lost: Promise<never>;
  /** Another program has held this lock for two seconds, and the helper waits on. */
  onLockWait: (lock: string) => void = () => {};
  readonly #channel: Channel;

  constructor(helper: HelperBinary, stdio: Stdio[] = ["ignore", "ignore", "ignore"], onTerminal: boolean = false) {
    this.digest = helper.verify();
    const channel = new Channel(helper, stdio, onTerminal);
    this.#channel = channel;
    this.child = channel.child;
    channel.notices.on("waiting", ({ subject = "" }) => this.onLockWait(subject));
    this.features = channel.expect("hello").then((hello) => readHello(hello, helper));
    this.lost = channel.closed.then(() => Promise.reject(channel.failure));
    for (const promise of [this.features, this.lost]) promise.catch(() => {});
  }

  get alive(): boolean {
    return !this.#channel.failure;
  }

  /** Adds name patterns, each followed by its `NAME` flags, for walks and for the broker. */
  addNames(patterns: (string | number)[]): void {
    const message: Outgoing[] = [["names"]];
    for (let at = 0; at < patterns.length; at += 2)
      message.push(["pattern", { text: patterns[at] as string, flags: patterns[at + 1] as number }]);
    this.#channel.tell(message);
  }

  /** Walks trees, without following links. */
  async walk<Root extends WalkRoot>(roots: Root[], options: WalkOptions = {}): Promise<Find<Root>[]> {
    if (roots.length === 0) return [];
    return readFinds(await this.#channel.ask(walkRequest(roots, options), "walked"), roots, options);
  }

  /** The entries of each directory that can take a rule. One that cannot be read has none. */
  async list(paths: string[]): Promise<Map<string, ListedEntry[]>> {
    if (paths.length === 0) return new Map();
    return readListings(await this.#channel.ask(listRequest(paths), "listed"), paths);
  }

  /** What a run of `launch` could do with each path. Nothing is started or changed. */
  async judge(launch: Launch, paths: string[], withoutBroker: boolean): Promise<Judgement[]> {
    return readJudgements(await this.#channel.ask(judgeRequest(launch, paths, withoutBroker), "judged"));
  }

  /** Digests a tree's stat data, directory by directory. */
  async stamp(request: StampRequest): Promise<Stamped> {
    return readStamps(await this.#channel.ask(stampRequest(request), "stamped"));
  }

  /** The `NAME` flags of those names that have any. */
  async nameFlags(names: string[]): Promise<Map<string, number>> {
    const request = names.map((text): Outgoing => ["name", { text }]);
    const { records } = await this.#channel.ask([["flags"], ...request], "flagged");
    return new Map(records.map(({ fields }) => [fields.text ?? "", Number(fields.flags)]));
  }

  /** Makes and locks a run's directory with `names` in it, after sweeping what crashed runs left beside it. */
  async claim(path: string, names: string[]): Promise<void> {
    const inside = names.map((name): Outgoing => ["directory", { name }]);
    await this.#channel.ask([["claim", { parent: parentOf(path), name: nameOf(path) }], ...inside], "claimed");
  }

  /** Removes a tree whole, whatever its depth and modes. No name above it may be a link. */
  async discard(path: string): Promise<void> {
    await this.#channel.ask([["discard", { parent: parentOf(path), name: nameOf(path) }]], "discarded");
  }

  /** Resolves once all that was written to this directory's file system is on the disk. */
  async syncFileSystem(directory: string): Promise<void> {
    await this.#channel.ask([["sync", { path: directory }]], "synced");
  }

  /** Removes the claimed directories. */
  async release(): Promise<void> {
    await this.#channel.ask([["release"]], "released");
  }

  /** An `Append`. A wait for the lock that has grown long ends at `signal`, and the session with it. */
  readonly append = async (lock: string, addition: LogAddition, signal?: AbortSignal): Promise<boolean> => {
    const close = (): void => void this.close();
    const onWaiting = (): void => (signal?.aborted ? close() : signal?.addEventListener("abort", close));
    this.#channel.notices.once("waiting", onWaiting);
    try {
      const { fields } = await this.#channel.ask(appendRequest(lock, LOCK_PATIENCE_MS, addition), "appended");
      return fields.written === "1";
    } finally {
      this.#channel.notices.off("waiting", onWaiting);
      signal?.removeEventListener("abort", close);
    }
  };

  /** Takes a `flock` on the file that is the helper's stdin, which `path` names in messages. False if the wait runs out. */
  async lease(path: string, shared: boolean, waitMs: number): Promise<boolean> {
    const patienceMs = Math.min(Math.ceil(waitMs), Number.MAX_SAFE_INTEGER);
    const { fields } = await this.#channel.ask([["lease", { path, shared: Number(shared), patienceMs }]], "leased");
    return fields.taken === "1";
  }

  /**
   * Hands over the plan, whose rules the helper builds meanwhile. Only the returned function starts the command: it
   * resolves once every process has ended, and rejects if the command never ran or the helper was lost.
   */
  prepare(launch: Launch, listeners: RunListeners = {}): () => Promise<RunEnd> {
    const broker = new BrokerLine(this.#channel.brokerSocket, listeners);
    const { notices } = this.#channel;
    notices.on("started", () => listeners.onStarted?.());
    notices.on("suspended", (fields) => listeners.onSuspended?.(Number(fields.pid)));
    notices.on("no-spares", (fields) => listeners.onNoSpares?.(fields.subject ?? ""));
    notices.on("not-moved", (fields) => listeners.onNotMoved?.(fields.subject ?? ""));
    notices.on("kept", (fields) => listeners.onKept?.(fields.subject ?? ""));
    notices.on("link-parted", (fields) => listeners.onLinkParted?.(fields.subject ?? ""));
    this.#channel.tell(planMessage(launch));
    return async () => {
      const end = readEnd(await this.#channel.ask([["run"]], "ended"), launch.limits);
      broker.finish(end.denials);
      return end;
    };
  }

  stop(reason: "cancelled" | "stdin-failed" | LimitOutcome): void {
    this.#channel.tell([["stop", { reason }]]);
  }

  /** Like `stop`, unless a key was just pressed on the command's terminal. */
  interrupt(): void {
    this.#channel.tell([["interrupt"]]);
  }

  /** Resolves once all of the command's output has been handed to its reader, with what could not be. */
  async drain(): Promise<Warning | undefined> {
    return readLostOutput(await this.#channel.ask([["drain"]], "drained"));
  }

  /** Resolves once the helper, and the broker if there is one, have gone. */
  close(): Promise<void> {
    return this.#channel.close();
  }
}

/** Lends `work` a helper of its own, which has gone when the promise settles. */
export async function withHelper<Result>(
  binary: HelperBinary,
  work: (session: Session) => Promise<Result>,
  stdio?: Stdio[],
): Promise<Result> {
  const session = new Session(binary, stdio);
  try {
    return await work(session);
  } finally {
    await session.close();
  }
}

function readHello({ fields }: Message, helper: HelperBinary): KernelFeatures {
  const { version, landlockAbi = 0, listener, pidfdGetfd, yamaScope } = fields;
  // probe helper-version-checked: false
  if (version !== PROTOCOL_VERSION) throw invalidHelper(helper.path, "it is from another version of runcage");
  return {
    landlockAbi: Number(landlockAbi),
    listener: listener === "1",
    pidfdGetfd: pidfdGetfd === "1",
    yamaScope: yamaScope ? Number(yamaScope) : null,
  };
}
