import type { Readable } from "node:stream";

/** All that a child's stream gives until it closes. A failure only cuts it short: the child's ending tells of that. */
export function collect(stream: Readable | null): Promise<Buffer> {
  return new Promise((resolve) => {
    const chunks: Buffer[] = [];
    // probe output-decoded-once: chunks.push(Buffer.from(chunk.toString()))
    const keep = (chunk: Buffer): unknown => chunks.push(chunk);
    stream?.on("data", keep).on("error", () => {});
    stream?.once("close", () => resolve(Buffer.concat(chunks)));
  });
}
