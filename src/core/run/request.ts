import { fstatSync } from "node:fs";
import { CageError } from "../contract/errors.js";
import type { RunRequest, Stdio } from "../contract/run.js";

export function stdioOf({ stdio = "pipe" }: RunRequest): Stdio[] {
  return Array.isArray(stdio) ? stdio : [stdio, stdio, stdio];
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
    throw new CageError("CONFIG_INVALID", `stdio names descriptor ${fd}, which is not open. Pass an open one.`);
  }
}
