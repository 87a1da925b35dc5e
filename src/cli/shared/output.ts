import { writeSync } from "node:fs";
import { isatty } from "node:tty";
import { printable, unicodeEscape, UNSAFE } from "../../core/base/printable.js";

export const STDOUT = 1;
export const STDERR = 2;

const COLOURS = { bold: 1, dim: 2, red: 31, green: 32, yellow: 33 };
export type Colour = keyof typeof COLOURS;
export type Cell = string | [text: string, colour: Colour];

let isStderrLost = false;

/** Whether something that was meant for stderr has reached nobody. */
export function hasLostStderr(): boolean {
  return isStderrLost;
}

/** Prints one line. All text passes through `printable` here, so no caller can forget it. */
export function print(descriptor: number, ...cells: Cell[]): void {
  write(descriptor, `${render(cells, hasColour(descriptor))}\n`);
}

/** Prints rows with their columns aligned. */
export function printTable(descriptor: number, rows: Cell[][], indent = ""): void {
  const widths: number[] = [];
  for (const row of rows) {
    for (const [at, cell] of row.slice(0, -1).entries()) widths[at] = Math.max(widths[at] ?? 0, width(cell));
  }
  const colour = hasColour(descriptor);
  const lines = rows.map((row) => {
    const cells = row.flatMap((cell, at) => [cell, " ".repeat(Math.max(0, (widths[at] ?? 0) - width(cell)) + 2)]);
    return `${(indent + render(cells, colour)).trimEnd()}\n`;
  });
  write(descriptor, lines.join(""));
}

export function headingRow(...titles: string[]): Cell[] {
  return titles.map((title) => [title, "bold"]);
}

export function printJson(value: unknown): void {
  write(STDOUT, formatJson(value));
}

/** JSON that is safe on a terminal too: `JSON.stringify` escapes only the first 32 controls. */
export function formatJson(value: unknown, indent = 2): string {
  return `${JSON.stringify(value, null, indent).replace(UNSAFE, (found) => (found === "\n" ? found : unicodeEscape(found)))}\n`;
}

/** Writes straight to the descriptor. `process.stdout` would change flags that it shares with other processes. */
export function write(descriptor: number, text: string | Buffer): void {
  const bytes = typeof text === "string" ? Buffer.from(text) : text;
  for (let done = 0; done < bytes.length;) {
    try {
      done += writeSync(descriptor, bytes, done);
    } catch (error) {
      const { code } = error as NodeJS.ErrnoException;
      if (descriptor === STDERR && code !== "EAGAIN") isStderrLost = true;
      // A reader that left has what it wanted, and a broken stderr cannot be reported anywhere.
      if (code === "EPIPE" || (descriptor === STDERR && code !== "EAGAIN")) return;
      if (code !== "EAGAIN") throw error;
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 5);
    }
  }
}

export function counted(count: number, noun: string, plural = `${noun}s`): string {
  return `${count} ${count === 1 ? noun : plural}`;
}

function hasColour(descriptor: number): boolean {
  return !process.env.NO_COLOR && process.env.TERM !== "dumb" && isatty(descriptor);
}

function render(cells: Cell[], colour: boolean): string {
  const painted = cells.map((cell) =>
    typeof cell === "string" || !colour ? plain(cell) : `\x1b[${COLOURS[cell[1]]}m${plain(cell)}\x1b[0m`,
  );
  return painted.join("");
}

function plain(cell: Cell): string {
  return printable(typeof cell === "string" ? cell : cell[0]);
}

function width(cell: Cell): number {
  return [...plain(cell)].length;
}
