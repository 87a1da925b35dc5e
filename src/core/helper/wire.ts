import { decodeNames, encodeName } from "../base/names.js";
import type { Identity } from "../contract/plan.js";

/** A record to send. The helper takes its fields in the order in which they stand here. */
export type Outgoing = [name: string, fields?: Record<string, string | number | bigint | boolean>];

export type Fields = Partial<Record<string, string>>;

export interface Incoming {
  name: string;
  fields: Fields;
}

/** A message's first record is its verb. */
export interface Message {
  verb: string;
  fields: Fields;
  records: Incoming[];
}

const HEADER = 4;

/**
 * A message is a 32-bit length and then NUL-terminated words. A word without "=" begins a record, and the words
 * `name=value` after it are that record's fields.
 */
export function encodeMessage(records: Outgoing[]): Buffer {
  let text = "\0".repeat(HEADER);
  for (const [record, fields = {}] of records) {
    text += `${record}\0`;
    for (const name in fields) {
      const value = fields[name];
      // Text from a hostile tree could otherwise add records of its own.
      if (typeof value === "string" && value.includes("\0")) throw new Error(`the ${name} of a ${record} holds NUL`);
      text += `${name}=${typeof value === "boolean" ? Number(value) : value}\0`;
    }
  }
  const bytes = encodeName(text);
  bytes.writeUInt32LE(bytes.length - HEADER);
  return bytes;
}

/** Returns a function that takes the stream's chunks and calls back with each whole message. */
export function messageReader(onMessage: (message: Message) => void): (chunk: Buffer) => void {
  let chunks: Buffer[] = [];
  let length = 0;
  let needed = HEADER;
  return (chunk) => {
    chunks.push(chunk);
    length += chunk.length;
    if (length < needed) return;
    let bytes = chunks.length === 1 ? chunk : Buffer.concat(chunks);
    needed = lengthNeeded(bytes);
    while (bytes.length >= needed) {
      onMessage(readMessage(decodeNames(bytes.subarray(HEADER, needed - 1))));
      bytes = bytes.subarray(needed);
      needed = lengthNeeded(bytes);
    }
    chunks = bytes.length > 0 ? [bytes] : [];
    length = bytes.length;
  };
}

export function identityIn({ device, inode }: Fields): Identity {
  return `${device}:${inode}`;
}

/** How many bytes it takes to go on: the first message, or as yet only its length. */
function lengthNeeded(bytes: Buffer): number {
  return bytes.length < HEADER ? HEADER : HEADER + bytes.readUInt32LE(0);
}

function readMessage(words: string[]): Message {
  const records: Incoming[] = [];
  let fields: Fields = {};
  for (const word of words) {
    const equals = word.indexOf("=");
    if (equals >= 0) {
      fields[word.slice(0, equals)] = word.slice(equals + 1);
      continue;
    }
    fields = {};
    records.push({ name: word, fields });
  }
  const first = records.shift();
  return { verb: first?.name ?? "", fields: first?.fields ?? {}, records };
}
