// As much of DNS over TCP (RFC 1035 and 7766) as a program's own resolver needs. Nothing here looks a name up.
import type { Socket } from "node:net";
import { canonicalHost, isAddress } from "../../config/hosts.js";

const HEADER_BYTES = 12;
const LONGEST_LABEL = 63;
const LONGEST_NAME = 255;
/** A real query has at most a name and some options. */
const LONGEST_QUERY = 4096;
const IDLE_MS = 30_000;
const TTL_SECONDS = 60;
const TYPE = { a: 1, aaaa: 28 };
const CLASS_INTERNET = 1;
const FLAG = { reply: 0x8000, opcode: 0x7800, authoritative: 0x400, recursionDesired: 0x100, recursionAvailable: 0x80 };
const NO_SUCH_NAME = 3;
const POINTER_TO_QUESTION = 0xc000 + HEADER_BYTES;
const MAPPED_PREFIX = Buffer.from("00000000000000000000ffff", "hex");

export interface Zone {
  /** The IPv4 address of a canonical name. */
  addressOf(name: string): string;
  /** Whether that address is also given in its IPv6 form. */
  answersIpv6(): boolean;
}

/** Answers a client's queries in order, and reads on only while it takes the replies. */
export function serveDns(client: Socket, zone: Zone): void {
  let rest: Buffer = Buffer.alloc(0);
  client.setTimeout(IDLE_MS, () => client.destroy());
  client.on("drain", () => client.resume()).on("end", () => client.end());
  client.on("data", (chunk: Buffer) => {
    rest = Buffer.concat([rest, chunk]);
    const replies: Buffer[] = [];
    while (rest.length >= 2) {
      const length = rest.readUInt16BE(0);
      const fits = length <= LONGEST_QUERY;
      if (fits && rest.length < 2 + length) break;
      const reply = fits ? answerQuery(rest.subarray(2, 2 + length), zone) : undefined;
      if (!reply) {
        client.destroy();
        return;
      }
      replies.push(words(reply.length), reply);
      rest = rest.subarray(2 + length);
    }
    if (!client.write(Buffer.concat(replies))) client.pause();
  });
  if (client.readableEnded) client.end();
  client.resume();
}

/** Undefined for bytes that are no query with one question. */
export function answerQuery(query: Buffer, zone: Zone): Buffer | undefined {
  const question = readQuestion(query);
  if (!question) return undefined;
  const { labels, type, end } = question;
  const name = hostNameOf(labels);
  const data = name === undefined || question.class !== CLASS_INTERNET ? undefined : recordData(name, type, zone);
  const echoed = query.readUInt16BE(2) & FLAG.recursionDesired;
  const code = name === undefined ? NO_SUCH_NAME : 0;
  const flags = FLAG.reply | FLAG.authoritative | FLAG.recursionAvailable | echoed | code;
  const header = words(query.readUInt16BE(0), flags, 1, data ? 1 : 0, 0, 0);
  const record = data ? [words(POINTER_TO_QUESTION, type, CLASS_INTERNET, 0, TTL_SECONDS, data.length), data] : [];
  return Buffer.concat([header, query.subarray(HEADER_BYTES, end), ...record]);
}

function readQuestion(query: Buffer): { labels: string[]; type: number; class: number; end: number } | undefined {
  if (query.length < HEADER_BYTES || query.readUInt16BE(4) !== 1) return undefined;
  if (query.readUInt16BE(2) & (FLAG.reply | FLAG.opcode)) return undefined;
  const labels: string[] = [];
  let at = HEADER_BYTES;
  while (query[at] !== 0) {
    const length = query[at];
    // A longer one is a pointer, and the first name of a message has nothing to point at.
    if (length === undefined || length > LONGEST_LABEL) return undefined;
    labels.push(query.toString("latin1", at + 1, at + 1 + length));
    at += 1 + length;
  }
  const end = at + 5;
  if (at - HEADER_BYTES >= LONGEST_NAME || end > query.length) return undefined;
  return { labels, type: query.readUInt16BE(at + 1), class: query.readUInt16BE(at + 3), end };
}

/** Only what an entry of `network.allow` could name exists. */
function hostNameOf(labels: string[]): string | undefined {
  // probe dns-name-checked: remove
  if (!labels.every((label) => /^[\w-]+$/.test(label))) return undefined;
  const name = canonicalHost(labels.join("."));
  return name === undefined || isAddress(name) ? undefined : name;
}

function recordData(name: string, type: number, zone: Zone): Buffer | undefined {
  const address = (): Buffer => Buffer.from(zone.addressOf(name).split(".").map(Number));
  if (type === TYPE.a) return address();
  return type === TYPE.aaaa && zone.answersIpv6() ? Buffer.concat([MAPPED_PREFIX, address()]) : undefined;
}

function words(...values: number[]): Buffer {
  return Buffer.from(Uint16Array.from(values).buffer).swap16();
}
