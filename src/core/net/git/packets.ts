// git frames its messages as packets ("pkt-lines"): four hexadecimal digits that give the whole length, then the text.
// The length 0000 is a flush, which ends a list. See gitprotocol-common(5).
const LENGTH_DIGITS = 4;
const MAX_PACKET_BYTES = 65_520;
export const FLUSH = "0000";

/** A push that git would not have sent, or that is too large to check. The message never quotes the push. */
export class UnreadablePush extends Error {}

/** Reads the packets at the start of a body, and keeps what it took so that the body can still be sent on whole. */
export class PacketReader {
  readonly #chunks: AsyncIterator<Buffer>;
  readonly #limit: number;
  #buffer = Buffer.alloc(0);
  #filled = 0;
  #position = 0;

  constructor(chunks: AsyncIterator<Buffer>, limit: number) {
    this.#chunks = chunks;
    this.#limit = limit;
  }

  /** The packets up to the next flush, a character for each byte. */
  async *untilFlush(): AsyncGenerator<string> {
    for (;;) {
      const digits = await this.#take(LENGTH_DIGITS);
      if (digits === FLUSH) return;
      const length = /^[0-9a-f]{4}$/i.test(digits) ? parseInt(digits, 16) : 0;
      if (length <= LENGTH_DIGITS || length > MAX_PACKET_BYTES)
        throw new UnreadablePush("a packet has no valid length");
      yield await this.#take(length - LENGTH_DIGITS);
    }
  }

  /** The body from its first byte. */
  async *whole(): AsyncGenerator<Buffer> {
    yield this.#buffer.subarray(0, this.#filled);
    for (let next = await this.#chunks.next(); !next.done; next = await this.#chunks.next()) yield next.value;
  }

  async #take(length: number): Promise<string> {
    const start = this.#position;
    const end = start + length;
    // probe push-commands-bounded: false
    if (end > this.#limit) throw new UnreadablePush(`its list of refs is longer than ${this.#limit} bytes`);
    while (this.#filled < end) {
      const next = await this.#chunks.next();
      if (next.done) throw new UnreadablePush("it ends before its list of refs does");
      this.#append(next.value);
    }
    this.#position = end;
    return this.#buffer.toString("latin1", start, end);
  }

  /** Doubling keeps the cost linear for a body that comes a byte at a time. */
  #append(chunk: Buffer): void {
    const needed = this.#filled + chunk.length;
    if (needed > this.#buffer.length) this.#buffer = Buffer.concat([this.#buffer], needed * 2);
    this.#filled += chunk.copy(this.#buffer, this.#filled);
  }
}

/** A packet of this text, which has a character for each byte. */
export function packet(text: string): string {
  return (text.length + LENGTH_DIGITS).toString(16).padStart(LENGTH_DIGITS, "0") + text;
}

/** In place of a list of refs, git prints this as one line and ends. */
export function errorPacket(message: string): Buffer {
  return Buffer.from(packet(`ERR ${messageLine(message)}`), "latin1");
}

/** A message of runcage's as one line, with a character for each byte. */
export function messageLine(message: string): string {
  return Buffer.from(`runcage: ${message.replace(/\s+/g, " ")}`).toString("latin1");
}
