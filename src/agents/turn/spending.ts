import type { IncomingHttpHeaders, IncomingMessage } from "node:http";
import { Transform } from "node:stream";
import type { Tokens } from "../../core/contract/codex.js";
import { CageError } from "../../core/contract/errors.js";
import { combine, NO_TOKENS, UsageReader } from "./usage.js";

/** An agent that has let this much more time pass than the server asked for is not waiting on it. */
const SLACK_MS = 30_000;

/**
 * What a turn has spent, by the replies that passed the proxy. An agent tells its own count only at the end of a turn
 * that succeeds, and knows nothing of what its commands ask.
 */
export class Spending {
  /** Called with the total so far, whenever a reply has added to it. */
  onTokens: ((tokens: Tokens) => void) | undefined;
  #counted: Tokens | undefined;
  readonly #open = new Set<UsageReader>();
  /** Set while the latest reply is a 429. */
  #refusal: { at: number; retryAfterMs: number | undefined } | undefined;

  /** For an injection's `watch`. */
  readonly watch = ({ statusCode, headers }: IncomingMessage): Transform => {
    this.#refusal = statusCode === 429 ? { at: Date.now(), retryAfterMs: waitIn(headers) } : undefined;
    const reader = new UsageReader(!headers["content-type"]?.includes("json"));
    this.#open.add(reader);
    return new Transform({
      transform(chunk: Buffer, _encoding, done) {
        reader.read(chunk);
        done(null, chunk);
      },
      // An agent hangs up once it has the last event, so a reply often has no end.
      destroy: (error, done) => {
        this.#close(reader);
        done(error);
      },
    });
  };

  /** Once the run has ended. `byAgent` stands in where the proxy saw no count, as with a server that takes no key. */
  conclude(byAgent: Tokens | undefined): void {
    for (const reader of this.#open) this.#close(reader);
    if (byAgent && !this.#counted) this.#add(byAgent);
  }

  /** Whether the agent is waiting to repeat a request that got a 429. */
  isWaiting(): boolean {
    if (!this.#refusal) return false;
    const { at, retryAfterMs = Infinity } = this.#refusal;
    return Date.now() < at + retryAfterMs + SLACK_MS;
  }

  /** The error of a turn that started, with what it cost. */
  addTo(error: CageError): CageError {
    const { code, message, problems, started, reason, report } = error;
    const retryAfterMs = reason === "rate-limit" ? this.#refusal?.retryAfterMs : undefined;
    const details = { problems, started, reason, report, tokens: this.#counted ?? { ...NO_TOKENS }, retryAfterMs };
    return new CageError(code, message, "cause" in error ? { ...details, cause: error.cause } : details);
  }

  #close(reader: UsageReader): void {
    if (!this.#open.delete(reader)) return;
    reader.end();
    if (reader.tokens !== NO_TOKENS) this.#add(reader.tokens);
  }

  #add(tokens: Tokens): void {
    this.#counted = combine(this.#counted ?? NO_TOKENS, tokens, (one, other) => one + other);
    this.onTokens?.({ ...this.#counted });
  }
}

/** `Retry-After` holds seconds or a date. The makers' APIs may add the time in milliseconds. */
function waitIn(headers: IncomingHttpHeaders): number | undefined {
  const isNumber = (text: string): boolean => /^\d{1,12}(\.\d+)?$/.test(text);
  const exact = String(headers["retry-after-ms"] ?? "");
  if (isNumber(exact)) return Math.ceil(Number(exact));
  const named = headers["retry-after"] ?? "";
  if (isNumber(named)) return Math.ceil(Number(named) * 1000);
  const date = named.endsWith("GMT") ? Date.parse(named) : NaN;
  return Number.isNaN(date) ? undefined : Math.max(0, date - Date.now());
}
