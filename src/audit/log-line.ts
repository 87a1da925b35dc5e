import { constants, fstatSync, closeSync, openSync } from "node:fs";
import { join } from "node:path";
import type { LogEvent } from "../contract/evidence.js";
import { digestOf } from "./canonical.js";

// A line is a JSON object whose last member is `hash`: the digest of the same line without that member.
// Its fixed length and place let a writer continue the chain from the file's last few bytes.
const SEAL = /^,"hash":"(sha256:[0-9a-f]{64})"}$/;
export const SEAL_BYTES = ',"hash":"sha256:"}'.length + 64;
export const NEWLINE = 0x0a;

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

export function logPath(stateDir: string): string {
  return join(stateDir, "audit.jsonl");
}

/** A link or a device in the log's place would put entries where a run can reach them, or nowhere. */
export function openLog(path: string, flags: number): { fd: number; size: number } {
  const fd = openSync(path, flags | constants.O_NOFOLLOW | constants.O_NONBLOCK, 0o600);
  const stats = fstatSync(fd);
  if (stats.isFile()) return { fd, size: stats.size };
  closeSync(fd);
  throw new Error(`${path} is not a regular file`);
}
