import type { Readable } from "node:stream";

const NEWLINE = 0x0a;

export class LineTooLong extends Error {}

/** Splits at the byte 0x0A alone: U+2028 and carriage returns come raw inside an agent's strings. */
export async function* splitLines(stream: Readable, maxBytes: number): AsyncGenerator<Buffer> {
  let parts: Buffer[] = [];
  let bytes = 0;
  for await (const chunk of stream.iterator({ destroyOnReturn: false }) as AsyncIterable<Buffer>) {
    for (let from = 0; from < chunk.length;) {
      const end = chunk.indexOf(NEWLINE, from);
      const part = chunk.subarray(from, end < 0 ? chunk.length : end);
      parts.push(part);
      bytes += part.length;
      if (bytes > maxBytes) throw new LineTooLong();
      if (end < 0) break;
      yield Buffer.concat(parts);
      [parts, bytes, from] = [[], 0, end + 1];
    }
  }
  if (bytes > 0) yield Buffer.concat(parts);
}

/** A stream's text, or the last `maxBytes` of it. */
export async function readOutput(stream: Readable | null, maxBytes: number): Promise<string> {
  const chunks: Buffer[] = [];
  let bytes = 0;
  for await (const chunk of (stream ?? []) as AsyncIterable<Buffer>) {
    chunks.push(chunk);
    bytes += chunk.length;
    while (bytes - (chunks[0]?.length ?? 0) >= maxBytes) bytes -= chunks.shift()?.length ?? 0;
  }
  return Buffer.concat(chunks).subarray(-maxBytes).toString();
}
