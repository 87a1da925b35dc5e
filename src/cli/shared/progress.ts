import { isatty } from "node:tty";
import type { SnapshotProgress, Warning } from "../../index.js";
import { print, STDERR, write } from "./output.js";

/** On a terminal one line that is rewritten and wiped, elsewhere one line once. */
export function progressPrinter(): (progress: SnapshotProgress) => void {
  let hasSpoken = false;
  return ({ files, totalFiles, done }) => {
    const text = `runcage: saving a snapshot for undo: ${files} of ${totalFiles} files`;
    if (isatty(STDERR)) write(STDERR, `\r\x1b[K${done ? "" : text}`);
    else if (!hasSpoken) print(STDERR, text);
    hasSpoken = true;
  };
}

export function printWait(message: string): void {
  print(STDERR, `runcage: ${message}`);
}

export function printWarning({ code, message }: Warning): void {
  print(STDERR, "runcage: warning: ", [code, "yellow"], `: ${message}`);
}
