import { fstatSync } from "node:fs";
import { CageError } from "../base/errors.js";
import type { RunRequest, Stdio } from "../contract/run.js";

/** Checks what a JavaScript caller can get wrong, before anything is started. */
export function checkRequest({ argv, env = {}, cwd, input, signal }: RunRequest): void {
  if (!Array.isArray(argv) || !argv[0] || !argv.every(isText)) {
    throw invalid(
      'The command must be an array of strings without NUL bytes, its first not empty, such as ["npm", "test"].',
    );
  }
  if (typeof env !== "object" || env === null) throw invalid('env must be an object such as { TZ: "UTC" }.');
  for (const [name, value] of Object.entries(env)) {
    if (!/^[^=\0]+$/.test(name) || !isText(value))
      throw invalid(`env ${JSON.stringify(name)} needs a name without "=" and a string value without NUL bytes.`);
  }
  if (cwd !== undefined && !isText(cwd)) throw invalid("cwd must be a path as a string.");
  if (input !== undefined && typeof input !== "string" && !(input instanceof Uint8Array))
    throw invalid("input must be a string or a Uint8Array. For a stream, use spawn.");
  if (signal !== undefined && typeof signal?.addEventListener !== "function")
    throw invalid("signal must be an AbortSignal.");
}

/** Refuses an option that would otherwise be accepted and do nothing. */
export function checkOptions(options: object, known: string[]): void {
  if (typeof options !== "object" || options === null || Array.isArray(options))
    throw invalid("The options must be an object; the command's arguments go in its own array.");
  const unknown = Object.keys(options).find((name) => !known.includes(name));
  if (unknown) throw invalid(`${JSON.stringify(unknown)} is not an option here. The options are ${known.join(", ")}.`);
}

export function stdioOf({ stdio = "pipe" }: RunRequest): Stdio[] {
  const streams = Array.isArray(stdio) ? stdio : [stdio, stdio, stdio];
  const isValid = (stream: Stdio): boolean =>
    typeof stream === "number"
      ? Number.isInteger(stream) && stream >= 0
      : ["pipe", "inherit", "ignore"].includes(stream);
  if (streams.length === 3 && streams.every(isValid)) return streams;
  throw invalid('stdio must be "pipe", "inherit" or "ignore", or three of those or of descriptor numbers.');
}

export async function hasTerminal(streams: Stdio[]): Promise<boolean> {
  const inherited = streams.flatMap((stream, fd) =>
    typeof stream === "number" ? stream : stream === "inherit" ? fd : [],
  );
  const devices = inherited.filter(mayBeTerminal);
  return devices.length > 0 && devices.some((await import("node:tty")).isatty);
}

// Loading node:tty costs more than a look. /dev/null is among the memory devices, whose major number is 1.
function mayBeTerminal(fd: number): boolean {
  try {
    const stats = fstatSync(fd);
    return stats.isCharacterDevice() && stats.rdev >> 8 !== 1;
  } catch {
    throw invalid(`stdio names descriptor ${fd}, which is not open. Pass an open one.`);
  }
}

function isText(value: unknown): boolean {
  return typeof value === "string" && !value.includes("\0");
}

function invalid(message: string): CageError {
  return new CageError("CONFIG_INVALID", message);
}
