import { isatty } from "node:tty";
import { CageError } from "../contract/errors.js";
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

export function hasTerminal(streams: Stdio[]): boolean {
  return streams.some((stream, fd) =>
    typeof stream === "number" ? isatty(stream) : stream === "inherit" && isatty(fd),
  );
}

function isText(value: unknown): boolean {
  return typeof value === "string" && !value.includes("\0");
}

function invalid(message: string): CageError {
  return new CageError("CONFIG_INVALID", message);
}
