import { spawn, type ChildProcess } from "node:child_process";
import type { Duplex } from "node:stream";
import { CageError } from "../base/errors.js";
import type { FileLock, Stdio } from "../contract/run.js";
import { invalidHelper, type HelperBinary } from "./binary.js";
import { encodeMessage, messageReader, type Field } from "./wire.js";

const PROTOCOL_VERSION = "1";
const LOCK_PATIENCE_MS = 60_000;
/** What the helper says unasked. */
const EVENTS = ["started", "suspended", "no-spares"];

/** A step that the helper could not take. */
export class StepFailure extends Error {
  constructor(
    readonly step: string,
    readonly subject: string,
    readonly errno: number,
    description: string,
  ) {
    super(`could not ${step} ${subject}: ${description}`);
  }
}

/** One helper process and its control channel. It answers requests in order, and ends when the channel closes. */
export class Session {
  readonly child: ChildProcess;
  readonly digest: string;
  /** The helper's first words: what the kernel offers. */
  readonly greeting: Promise<string[]>;
  /** Resolves once the helper, and the broker if there is one, have gone. */
  readonly closed: Promise<void>;
  /** Rejects at that same moment, for a wait that would otherwise outlast the helper. */
  readonly lost: Promise<never>;
  onEvent: (event: string, subject: string) => void = () => {};
  readonly #channel: Duplex | undefined;
  readonly #waiting: { resolve(fields: string[]): void; reject(error: Error): void }[] = [];
  #failure: Error | undefined;

  constructor(helper: HelperBinary, stdio: Stdio[] = ["ignore", "ignore", "ignore"], onTerminal: boolean = false) {
    this.digest = helper.verify();
    try {
      // In a session of its own, a run has no controlling terminal and misses the signals for the supervisor's job.
      this.child = spawn(helper.path, [], { env: {}, cwd: "/", stdio: [...stdio, "pipe"], detached: !onTerminal });
    } catch (cause) {
      throw startFailure(helper, cause);
    }
    this.#channel = (this.child.stdio as ChildProcess["stdio"] | undefined)?.[3] as Duplex | undefined;
    this.#channel
      ?.on(
        "data",
        messageReader((fields) => this.#hear(fields)),
      )
      .on("error", () => {});
    this.closed = this.#watch(helper);
    this.greeting = this.#reply().then(([version, ...features]) => {
      if (version !== PROTOCOL_VERSION) throw invalidHelper(helper.path, "it is from another version of runcage");
      return features;
    });
    this.lost = this.closed.then(() => Promise.reject(this.#failure));
    for (const promise of [this.greeting, this.lost]) promise.catch(() => {});
  }

  get alive(): boolean {
    return !this.#failure;
  }

  /** Sends a request and resolves with the reply's fields after its verb. Rejects with a `StepFailure`. */
  ask(fields: Field[]): Promise<string[]> {
    this.tell(fields);
    return this.#reply();
  }

  tell(fields: Field[]): void {
    if (this.#channel?.writable) this.#channel.write(encodeMessage(fields));
  }

  readonly lock: FileLock = async (path, work) => {
    await this.ask(["lock", path, LOCK_PATIENCE_MS]);
    try {
      return await work();
    } finally {
      this.tell(["unlock"]);
    }
  };

  close(): Promise<void> {
    this.#channel?.end();
    return this.closed;
  }

  #reply(): Promise<string[]> {
    return new Promise((resolve, reject) =>
      this.#failure ? reject(this.#failure) : this.#waiting.push({ resolve, reject }),
    );
  }

  #hear(fields: string[]): void {
    const verb = fields.shift() ?? "";
    const [step = "", subject = "", errno, description = ""] = fields;
    if (EVENTS.includes(verb)) this.onEvent(verb, step);
    else if (verb === "failed")
      this.#waiting.shift()?.reject(new StepFailure(step, subject, Number(errno), description));
    else this.#waiting.shift()?.resolve(fields);
  }

  async #watch(helper: HelperBinary): Promise<void> {
    const silent = new Promise((resolve) =>
      this.#channel ? this.#channel.once("close", resolve) : resolve(undefined),
    );
    const failure = await new Promise<Error>((resolve) => {
      this.child.on("error", (cause) => resolve(startFailure(helper, cause)));
      this.child.once("exit", (code, signal) =>
        resolve(invalidHelper(helper.path, `it ended early (${signal ?? code})`)),
      );
    });
    if (this.child.pid !== undefined) await silent;
    this.#failure = failure;
    for (const waiter of this.#waiting.splice(0)) waiter.reject(failure);
  }
}

function startFailure(helper: HelperBinary, cause: unknown): CageError {
  const { code = "" } = cause as NodeJS.ErrnoException;
  if (!["EAGAIN", "EMFILE", "ENFILE", "ENOMEM", "EBADF"].includes(code)) return invalidHelper(helper.path, cause);
  const remedy =
    code === "EBADF" ? "Pass open descriptors as stdio." : "Lower maxConcurrent, or raise this process's limits.";
  return new CageError("LIMIT_UNAVAILABLE", `The helper could not be started (${code}). ${remedy}`, { cause });
}
