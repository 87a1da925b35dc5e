import { createHash } from "node:crypto";
import { closeSync, constants, fstatSync, openSync, readSync } from "node:fs";
import type { LogEvent } from "../contract/evidence.js";
import { statePath } from "../state/kind.js";
import { AUDIT_LOG } from "../state/kinds.js";
import { digestOf } from "./canonical.js";

// A line is a JSON object whose last member is `hash`: the digest of the same line without that member.
// Its fixed length and place let a writer continue the chain from the file's last few bytes.
const SEAL = /^,"hash":"(sha256:[0-9a-f]{64})"}$/;
export const SEAL_BYTES = ',"hash":"sha256:"}'.length + 64;
export const NEWLINE = 0x0a;
/** The log is read in pieces of this size, since a damaged line can be of any length. */
export const CHUNK_BYTES = 65_536;

export function sealEntry(event: LogEvent, previous: string | null): { line: string; hash: string } {
  const body = JSON.stringify({ version: 1, at: new Date().toISOString(), ...event, previous });
  const hash = digestOf(body);
  return { line: `${body.slice(0, -1)},"hash":"${hash}"}\n`, hash };
}

/** The hash at the end of a line, which comes without its newline. */
export function statedHash(line: Buffer): string | null {
  return SEAL.exec(line.subarray(-SEAL_BYTES).toString("latin1"))?.[1] ?? null;
}

export function isIntact(line: Buffer): boolean {
  return statedHash(line) === digestOf(Buffer.concat([line.subarray(0, -SEAL_BYTES), Buffer.from("}")]));
}

/** The same for the line between two offsets of the log, without holding it. */
export function isIntactAt(fd: number, start: number, end: number): boolean {
  const bodyEnd = end - SEAL_BYTES;
  const stated = bodyEnd > start && statedHash(readBefore(fd, end, SEAL_BYTES));
  if (!stated) return false;
  const hash = createHash("sha256");
  const chunk = Buffer.allocUnsafe(CHUNK_BYTES);
  for (let at = start; at < bodyEnd; at += CHUNK_BYTES) {
    hash.update(chunk.subarray(0, readSync(fd, chunk, 0, Math.min(CHUNK_BYTES, bodyEnd - at), at)));
  }
  return stated === `sha256:${hash.update("}").digest("hex")}`;
}

/** Up to `length` bytes that end at the offset `end`. */
export function readBefore(fd: number, end: number, length: number): Buffer {
  const buffer = Buffer.allocUnsafe(Math.min(end, length));
  return buffer.subarray(0, readSync(fd, buffer, 0, buffer.length, end - buffer.length));
}

export function logPath(stateDir: string): string {
  return statePath(stateDir, AUDIT_LOG);
}

/** A link or a device in the log's place would put entries where a run can reach them, or nowhere. */
export function openLog(path: string, flags: number): { fd: number; size: number } {
  // probe log-not-followed: without constants.O_NOFOLLOW
  const fd = openSync(path, flags | constants.O_NOFOLLOW | constants.O_NONBLOCK, 0o600);
  const stats = fstatSync(fd);
  if (stats.isFile()) return { fd, size: stats.size };
  closeSync(fd);
  throw new Error(`${path} is not a regular file`);
}
