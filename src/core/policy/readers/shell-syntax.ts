/** Text as it stands, one of several texts (none, if only running the script would tell), a variable, or output. */
export type Part = string | { choices: string[] } | Reference | Output;
export type Word = Part[];

export interface Reference {
  name: string;
  quoted: boolean;
  /** Of `${NAME:-word}`, and of `${NAME:=word}`, which also assigns it. */
  fallback?: { word: Word; assigns: boolean };
}

/** What `$( )` prints. */
export interface Output {
  /** The words of its last command, and of the one before, which may be a `cd`. */
  last: Word[];
  before: Word[];
}

/** What is in `( )` or `$( )` runs in a shell of its own, whose `cd` does not outlast it. */
export interface Shell {
  parent?: Shell;
}

/** A simple command, with any keywords before it and without its redirections. */
export interface Command {
  words: Word[];
  /** The file after `<`. */
  input?: Word;
  /** Its standard input is the output of the command before it. */
  piped?: boolean;
  shell: Shell;
}

/** Where a reading of one text stands. */
export interface Scan {
  text: string;
  at: number;
  depth: number;
  shell: Shell;
  commands: Command[];
  /** The here-documents that begin after this line. */
  documents: { end: string; stripsTabs: boolean }[];
  /** A quote, a bracket or a here-document was still open at the end. */
  unclosed: boolean;
  tooDeep: boolean;
}

const DEPTH_LIMIT = 48;

export function startScan(text: string): Scan {
  return { text, at: 0, depth: 0, shell: {}, commands: [], documents: [], unclosed: false, tooDeep: false };
}

/** Steps over what a sticky pattern matches here, and gives it. */
export function take(scan: Scan, pattern: RegExp): string {
  const start = scan.at;
  pattern.lastIndex = start;
  if (pattern.test(scan.text)) scan.at = pattern.lastIndex;
  return scan.text.slice(start, scan.at);
}

/** Reads something that may contain itself. Deep nesting would overflow the stack, so past the limit the rest is skipped. */
export function nested(scan: Scan, read: () => void): void {
  scan.depth++;
  if (scan.depth <= DEPTH_LIMIT) read();
  else Object.assign(scan, { at: scan.text.length, tooDeep: true, unclosed: true });
  scan.depth--;
}
