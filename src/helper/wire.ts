import { decodeName, encodeName } from "../base/names.js";

export type Field = string | number | bigint;

const HEADER = 4;

/** A message is a 32-bit length and then NUL-terminated fields, the first of them its verb. */
export function encodeMessage(fields: Field[]): Buffer {
  const body = encodeName(`\0\0\0\0${fields.join("\0")}\0`);
  body.writeUInt32LE(body.length - HEADER);
  return body;
}

/** Returns a function that takes the stream's chunks and calls back with each whole message. */
export function messageReader(onMessage: (fields: string[]) => void): (chunk: Buffer) => void {
  let chunks: Buffer[] = [];
  let length = 0;
  let needed = HEADER;
  return (chunk) => {
    chunks.push(chunk);
    length += chunk.length;
    if (length < needed) return;
    let bytes = chunks.length === 1 ? chunk : Buffer.concat(chunks);
    while (bytes.length >= (needed = bytes.length < HEADER ? HEADER : HEADER + bytes.readUInt32LE(0))) {
      onMessage(splitFields(bytes.subarray(HEADER, needed - 1)));
      bytes = bytes.subarray(needed);
    }
    chunks = bytes.length > 0 ? [bytes] : [];
    length = bytes.length;
  };
}

// One odd name must not send a whole listing down the slow path.
function splitFields(bytes: Buffer): string[] {
  const text = bytes.toString();
  if (!text.includes("\ufffd")) return text.split("\0");
  return bytes
    .toString("latin1")
    .split("\0")
    .map((field) => decodeName(Buffer.from(field, "latin1")));
}
