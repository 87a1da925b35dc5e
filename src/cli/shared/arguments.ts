import { readFileSync, realpathSync } from "node:fs";
import { isAbsolute, resolve } from "node:path";
import { decodeName } from "../../core/base/names.js";

/** The arguments after the program's name. Taken as this module loads, so that they are hidden before any other does. */
export const COMMAND_LINE: string[] = exactArguments();
// probe env-value-hidden: remove
hideVariables(COMMAND_LINE);

/** A typed path from the current directory, whose name `process.cwd()` would damage if it is not UTF-8. */
export function absolute(path: string): string {
  return isAbsolute(path) ? resolve(path) : resolve(decodeName(realpathSync.native(".", "buffer")), path);
}

/** Node replaces bytes that are not UTF-8; the kernel still has them. */
function exactArguments(): string[] {
  const args = process.argv.slice(2);
  if (!args.some((arg) => arg.includes("\ufffd"))) return args;
  const exact = readFileSync("/proc/self/cmdline", "latin1").split("\0").slice(0, -1).slice(-args.length);
  const bytes = exact.map((arg) => Buffer.from(arg, "latin1"));
  // A changed process title overwrites that memory.
  return args.map((arg, at) => (bytes[at]?.toString() === arg ? decodeName(bytes[at]) : arg));
}

/** Every process, also a caged one, can read /proc/PID/cmdline. A new title overwrites all of it. */
function hideVariables(args: string[]): void {
  const shown = args.map((arg, at) =>
    arg.replace(args[at - 1] === "--env" ? /^([^=]*=).+/s : /^(--env=[^=]*=).+/s, "$1..."),
  );
  if (shown.some((arg, at) => arg !== args[at])) process.title = ["runcage", ...shown].join(" ");
}
