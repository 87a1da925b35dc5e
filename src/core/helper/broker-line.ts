import type { Duplex } from "node:stream";
import type { Denial } from "../contract/report.js";
import { readDenial } from "./ending.js";
import { TOPICS, type Answerers, type Asker, type Reply, type Topic } from "./questions.js";
import { encodeMessage, messageReader, type Fields, type Outgoing } from "./wire.js";

export interface BrokerListeners {
  /** Called once for each operation and target, when it is first refused. The run's end has the counts. */
  onDenial?(denial: Denial): void;
  /** Called for a denial that the run's end has no room for, perhaps more than once. */
  onUnlistedDenial?(denial: Denial): void;
  /** The run has left this content under a secret's name. The digest is as `brokerDigest` gives it. */
  onWritten?(path: string, digest: string): void;
  answerers?: Answerers;
}

/** Well within `SILENCE_MS` of `native/broker/supervisor.c`, after which the broker refuses. */
const STILL_THINKING_MS = 1000;
const NO: Reply = { allowed: false };

/** The supervisor's end of the broker's own socket: denials as they happen, and questions. */
export class BrokerLine {
  readonly #questions = new Set<AbortController>();
  #denialsPassedOn = 0;
  #over = false;

  constructor(
    private readonly socket: Duplex | undefined,
    private readonly listeners: BrokerListeners,
  ) {
    const read = messageReader(({ verb, fields }) => {
      // The run's end may overtake this.
      if (verb === "wrote") listeners.onWritten?.(fields.path ?? "", fields.digest ?? "");
      if (this.#over) return;
      if (verb === "denied") this.#passOnDenial(readDenial(fields));
      else if (verb === "denied-unlisted") listeners.onUnlistedDenial?.(readDenial(fields));
      else if (verb === "heard") this.#reply(fields.id ?? "", { allowed: true });
      else if (verb === "question") void this.#answer(fields);
    });
    socket?.on("data", read).once("close", () => this.finish([]));
  }

  /** Takes the run's final list, which is in the order of telling, and may have overtaken the broker's last words. */
  finish(denials: Denial[]): void {
    this.#over = true;
    for (const question of this.#questions) question.abort();
    for (const denial of denials.slice(this.#denialsPassedOn)) this.#passOnDenial({ ...denial });
  }

  #passOnDenial(denial: Denial): void {
    this.#denialsPassedOn++;
    this.listeners.onDenial?.(denial);
  }

  async #answer({ id = "", topic = "", subject = "", thread }: Fields): Promise<void> {
    if (!Object.hasOwn(TOPICS, topic)) return this.#reply(id, NO);
    const question = new AbortController();
    const { signal } = question;
    this.#questions.add(question);
    const thinking = setInterval(() => this.#send(["wait", { id }]), STILL_THINKING_MS);
    const patience = setTimeout(() => question.abort(), TOPICS[topic as Topic].patienceMs);
    const abandoned = new Promise<Reply>((resolve) => signal.addEventListener("abort", () => resolve(NO)));
    try {
      const reply = this.#consult(topic as Topic, subject, { thread: Number(thread), signal });
      this.#reply(id, await Promise.race([abandoned, reply]));
    } catch {
      this.#reply(id, NO);
    } finally {
      clearInterval(thinking);
      clearTimeout(patience);
      this.#questions.delete(question);
    }
  }

  #consult<Asked extends Topic>(topic: Asked, subject: string, asker: Asker): Reply | Promise<Reply> {
    return this.listeners.answerers?.[topic]?.(TOPICS[topic].read(subject), asker) ?? NO;
  }

  #reply(id: string, { allowed, text = "" }: Reply): void {
    this.#send(["answer", { id, allowed: allowed === true, text }]);
  }

  #send(record: Outgoing): void {
    if (this.socket?.writable) this.socket.write(encodeMessage([record]));
  }
}
