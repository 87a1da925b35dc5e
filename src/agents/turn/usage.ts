// What a model server says that a reply cost, read from the reply as it passes the proxy.
import * as z from "zod/mini";
import type { Tokens } from "../../core/contract/codex.js";
import { tokenCount } from "./transcript.js";

export const NO_TOKENS: Tokens = { input: 0, cachedInput: 0, output: 0, reasoning: 0 };

/** A line that is longer is not read. OpenAI's last event repeats the whole answer. */
const MOST_LINE_BYTES = 16 * 1024 ** 2;
const NEWLINE = 0x0a;

const cached = z.nullish(z.object({ cached_tokens: tokenCount }));
const thought = z.nullish(z.object({ reasoning_tokens: tokenCount, thinking_tokens: tokenCount }));
/** The fields of OpenAI's two APIs, and of Anthropic's. */
const Usage = z.object({
  input_tokens: tokenCount,
  input_tokens_details: cached,
  output_tokens: tokenCount,
  output_tokens_details: thought,
  prompt_tokens: tokenCount,
  prompt_tokens_details: cached,
  completion_tokens: tokenCount,
  completion_tokens_details: thought,
  cache_creation_input_tokens: tokenCount,
  cache_read_input_tokens: tokenCount,
});
const GoogleUsage = z.object({
  promptTokenCount: tokenCount,
  cachedContentTokenCount: tokenCount,
  candidatesTokenCount: tokenCount,
  thoughtsTokenCount: tokenCount,
});
const nested = z.catch(z.nullish(z.object({ usage: z.nullish(Usage) })), undefined);
const Counted = z.object({
  usage: z.nullish(Usage),
  response: nested,
  message: nested,
  usageMetadata: z.nullish(GoogleUsage),
});

/** Reads one reply: a stream of events, each on a line, or one JSON value. */
export class UsageReader {
  /** A stream may tell a count several times, each time with all that came before. */
  tokens: Tokens = NO_TOKENS;
  #parts: Buffer[] = [];
  #bytes = 0;

  constructor(private readonly isStream: boolean) {}

  read(chunk: Buffer): void {
    let rest = chunk;
    while (this.isStream && rest.includes(NEWLINE)) {
      const end = rest.indexOf(NEWLINE);
      this.#keep(rest.subarray(0, end));
      this.end();
      rest = rest.subarray(end + 1);
    }
    this.#keep(rest);
  }

  end(): void {
    const text = Buffer.concat(this.#parts).toString();
    this.#parts = [];
    this.#bytes = 0;
    const told = text.includes('"usage') ? tokensIn(text.replace(/^data:/, "")) : undefined;
    if (told) this.tokens = combine(this.tokens, told, Math.max);
  }

  #keep(part: Buffer): void {
    this.#bytes += part.length;
    if (this.#bytes <= MOST_LINE_BYTES) this.#parts.push(part);
    else this.#parts = [];
  }
}

export function combine(one: Tokens, other: Tokens, join: (one: number, other: number) => number): Tokens {
  return {
    input: join(one.input, other.input),
    cachedInput: join(one.cachedInput, other.cachedInput),
    output: join(one.output, other.output),
    reasoning: join(one.reasoning, other.reasoning),
  };
}

function tokensIn(json: string): Tokens | undefined {
  try {
    const { usage, response, message, usageMetadata } = Counted.parse(JSON.parse(json));
    const found = usage ?? response?.usage ?? message?.usage;
    if (found) return fromUsage(found);
    return usageMetadata ? fromGoogle(usageMetadata) : undefined;
  } catch {
    return undefined;
  }
}

function fromUsage(usage: z.infer<typeof Usage>): Tokens {
  // Anthropic leaves what it cached out of input_tokens.
  const fromCache = usage.cache_read_input_tokens ?? 0;
  const apart = fromCache + (usage.cache_creation_input_tokens ?? 0);
  const details = usage.output_tokens_details ?? usage.completion_tokens_details;
  return {
    input: (usage.input_tokens ?? usage.prompt_tokens ?? 0) + apart,
    cachedInput: (usage.input_tokens_details ?? usage.prompt_tokens_details)?.cached_tokens ?? fromCache,
    output: usage.output_tokens ?? usage.completion_tokens ?? 0,
    reasoning: details?.reasoning_tokens ?? details?.thinking_tokens ?? 0,
  };
}

function fromGoogle(usage: z.infer<typeof GoogleUsage>): Tokens {
  const reasoning = usage.thoughtsTokenCount ?? 0;
  return {
    input: usage.promptTokenCount ?? 0,
    cachedInput: usage.cachedContentTokenCount ?? 0,
    output: (usage.candidatesTokenCount ?? 0) + reasoning,
    reasoning,
  };
}
