import { spawn, type ChildProcess } from "node:child_process";
import { EventEmitter } from "node:events";
import type { Duplex } from "node:stream";
import { CageError } from "../contract/errors.js";
import type { Stdio } from "../contract/run.js";
import { invalidHelper, type HelperBinary } from "./binary.js";
import { StepFailure } from "./failure.js";
import { encodeMessage, messageReader, type Fields, type Message, type Outgoing } from "./wire.js";

const CONTROL_FD = 3;
const BROKER_FD = 4;

interface Waiter {
  request: string | undefined;
  reply: string;
  resolve(message: Message): void;
  reject(error: Error): void;
}

/** One helper process and its control channel. It answers requests in order, and ends when the channel closes. */
export class Channel {
  readonly child: ChildProcess;
  /** The broker's own line. */
  readonly brokerSocket: Duplex | undefined;
  /** Resolves once the helper, and the broker if there is one, have gone. */
  readonly closed: Promise<void>;
  /** Why no more replies will come. */
  failure: Error | undefined;
  /** Every message that is no reply, by its verb. One that nobody listens for is passed over. */
  readonly notices: EventEmitter<Record<string, [Fields]>> = new EventEmitter();
  readonly #socket: Duplex | undefined;
  readonly #waiting: Waiter[] = [];

  constructor(helper: HelperBinary, stdio: Stdio[], onTerminal: boolean) {
    try {
      // In a session of its own, a run has no controlling terminal and misses the signals for the supervisor's job.
      const detached = !onTerminal;
      // probe helper-environment-empty: undefined
      const env = {};
      this.child = spawn(helper.path, [], { env, cwd: "/", stdio: [...stdio, "pipe", "pipe"], detached });
    } catch (cause) {
      throw startFailure(helper, cause);
    }
    // A spawn that fails for want of descriptors leaves `stdio` unset.
    const sockets = (this.child.stdio ?? []) as (Duplex | undefined)[];
    this.#socket = sockets[CONTROL_FD]?.on("error", () => {});
    this.brokerSocket = sockets[BROKER_FD]?.on("error", () => {});
    const read = messageReader((message) => this.#receive(message));
    this.#socket?.on("data", read);
    this.closed = this.#watch(helper);
  }

  /** Sends a request and resolves with the message whose verb is `reply`. Rejects with a `StepFailure`. */
  async ask(request: Outgoing[], reply: string): Promise<Message> {
    this.tell(request);
    return this.expect(reply, request[0]?.[0]);
  }

  tell(message: Outgoing[]): void {
    if (this.#socket?.writable) this.#socket.write(encodeMessage(message));
  }

  expect(reply: string, request?: string): Promise<Message> {
    if (this.failure) return Promise.reject(this.failure);
    return new Promise((resolve, reject) => this.#waiting.push({ request, reply, resolve, reject }));
  }

  close(): Promise<void> {
    this.#socket?.end();
    return this.closed;
  }

  #receive(message: Message): void {
    if (message.verb === this.#waiting[0]?.reply) this.#waiting.shift()?.resolve(message);
    else if (message.verb === "failed") this.#waiting.shift()?.reject(new StepFailure(message.fields));
    else if (message.verb === "ignored") this.#giveUpOn(message.fields.subject);
    else this.notices.emit(message.verb, message.fields);
  }

  /** The helper passes over what it does not know, and, while a command runs, all but `stop` and `interrupt`. */
  #giveUpOn(verb: string | undefined): void {
    const at = this.#waiting.findIndex(({ request }) => request === verb);
    if (at >= 0) this.#waiting.splice(at, 1)[0]?.reject(new Error(`the helper does not take "${verb}" now`));
  }

  async #watch(helper: HelperBinary): Promise<void> {
    const silent = new Promise((resolve) => (this.#socket ? this.#socket.once("close", resolve) : resolve(undefined)));
    const failure = await new Promise<Error>((resolve) => {
      this.child.on("error", (cause) => resolve(startFailure(helper, cause)));
      this.child.once("exit", (code, signal) =>
        resolve(invalidHelper(helper.path, `it ended early (${signal ?? code})`)),
      );
    });
    if (this.child.pid !== undefined) await silent;
    this.brokerSocket?.destroy();
    this.failure = failure;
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
