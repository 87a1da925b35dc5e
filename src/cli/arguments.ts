import { readFileSync, realpathSync } from "node:fs";
import { isAbsolute, resolve } from "node:path";
import { decodeName } from "../index.js";

/** The arguments after the program's name. Node replaces bytes that are not UTF-8; the kernel still has them. */
export function commandLine(): string[] {
  const args = process.argv.slice(2);
  if (!args.some((arg) => arg.includes("\ufffd"))) return args;
  const exact = readFileSync("/proc/self/cmdline", "latin1").split("\0").slice(0, -1).slice(-args.length);
  const bytes = exact.map((arg) => Buffer.from(arg, "latin1"));
  // A changed process title overwrites that memory.
  return args.map((arg, at) => (bytes[at]?.toString() === arg ? decodeName(bytes[at]) : arg));
}

/** A typed path from the current directory, whose name `process.cwd()` would damage in the same way. */
export function absolute(path: string): string {
  return isAbsolute(path) ? resolve(path) : resolve(decodeName(realpathSync.native(".", "buffer")), path);
}
