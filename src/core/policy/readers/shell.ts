import { nested, startScan, take, type Command, type Scan, type Word } from "./shell-syntax.js";
import { readWord, skipArithmetic } from "./shell-word.js";

export interface Script {
  commands: Command[];
  /** Something was nested past the limit, and the rest of its line is missing. */
  tooDeep: boolean;
}

/** Words that may stand before a command, in sh and in fish. */
const KEYWORDS = new Set("if then else elif while until do { ! and or not begin builtin command".split(" "));
const BLANKS = /[ \t]*/y;
/** A pattern keeps a stack of its repeats, so this takes a bounded number of lines at once. */
const EMPTY_LINES = /(?:[ \t]*(?:#[^\n]*)?\n){0,256}/y;
// probe shell-comment-ends-at-its-line: /(?:\\\n|[^\n])*/y
const REST_OF_LINE = /[^\n]*/y;
const REDIRECTION = /\d{0,4}(?:<<[<-]?|<[&>]?|>[>&|]?)(?!\()|&>>?/y;
const SEPARATOR = /\|\||[\n;&|<>]/y;

/** Splits a script into its simple commands without running it, in linear time. Here-documents are left out. */
export function parseShell(source: string): Script {
  const text = source
    .replace(/^\ufeff/, "")
    .replaceAll("\0", "")
    .replaceAll("\r\n", "\n");
  const whole = scanText(text);
  // What is never closed may be the syntax of another shell, such as fish. It must not hide the lines below it.
  const scans = whole.unclosed && text.includes("\n") ? [whole, ...text.split("\n").map(scanText)] : [whole];
  return { commands: scans.flatMap(({ commands }) => commands), tooDeep: scans.some(({ tooDeep }) => tooDeep) };
}

/** The word's text, if nothing in it is expanded. */
export function literal(word: Word | undefined): string | undefined {
  return word?.length === 1 && typeof word[0] === "string" ? word[0] : undefined;
}

export function withoutKeywords(words: Word[]): Word[] {
  const start = words.findIndex((word) => !KEYWORDS.has(literal(word) ?? ""));
  return start < 0 ? [] : words.slice(start);
}

function scanText(text: string): Scan {
  const scan = startScan(text);
  readList(scan, false);
  return scan;
}

function readList(scan: Scan, inBrackets: boolean): void {
  let openCases = 0;
  let piped = false;
  while (scan.at < scan.text.length) {
    const command = readCommand(scan);
    const name = literal(withoutKeywords(command.words)[0]);
    if (name === "case") openCases++;
    if (name === "esac" && openCases > 0) openCases--;
    const next = scan.text[scan.at];
    const isPattern = next === ")" && openCases > 0 && name !== "case";
    if (command.words.length > 0 && !isPattern) scan.commands.push({ ...command, piped });
    const separator = take(scan, SEPARATOR);
    piped = separator === "|";
    if (separator === "\n") {
      skipDocuments(scan);
      take(scan, EMPTY_LINES);
    }
    if (scan.text.startsWith("((", scan.at) && !separator) skipArithmetic(scan);
    else if (next === "(" || next === ")") {
      scan.at++;
      if (next === "(") readSubshell(scan);
      else if (inBrackets && openCases === 0) return;
    }
  }
  if (inBrackets) scan.unclosed = true;
}

function readCommand(scan: Scan): Command {
  const command: Command = { words: [], shell: scan.shell };
  while (skipToToken(scan)) {
    const redirection = take(scan, REDIRECTION);
    if (redirection) readRedirection(scan, redirection, command);
    else if ("\n;&|()<>".includes(scan.text.charAt(scan.at))) break;
    else command.words.push(readWord(scan, readSubshell));
  }
  const last = literal(command.words.at(-1));
  if (scan.text[scan.at] === "(" && last && /^\w+=$/.test(last)) command.words = readArray(scan, last.slice(0, -1));
  return command;
}

/** `NAME=(a b)` gives the variable several values, and so is read as the loop that does the same. */
function readArray(scan: Scan, name: string): Word[] {
  const words: Word[] = [["for"], [name], ["in"]];
  scan.at++;
  while (skipToToken(scan) && scan.text[scan.at] !== ")") {
    if ("\n;&|(<>".includes(scan.text.charAt(scan.at))) scan.at++;
    else words.push(readWord(scan, readSubshell));
  }
  if (scan.at < scan.text.length) scan.at++;
  else scan.unclosed = true;
  return words;
}

function readRedirection(scan: Scan, operator: string, command: Command): void {
  skipToToken(scan);
  const target = readWord(scan, readSubshell);
  if (/^0?<$/.test(operator)) command.input = target;
  if (/^\d*<<-?$/.test(operator))
    scan.documents.push({ end: literal(target) ?? "", stripsTabs: operator.endsWith("-") });
}

/** Steps over blanks, continuations and a comment, which no backslash continues. False at the end of the text. */
function skipToToken(scan: Scan): boolean {
  take(scan, BLANKS);
  while (scan.text.startsWith("\\\n", scan.at)) {
    scan.at += 2;
    take(scan, BLANKS);
  }
  if (scan.text[scan.at] === "#") take(scan, REST_OF_LINE);
  return scan.at < scan.text.length;
}

function skipDocuments(scan: Scan): void {
  for (const { end, stripsTabs } of scan.documents.splice(0)) {
    let ended = false;
    while (!ended && scan.at < scan.text.length) {
      const line = take(scan, REST_OF_LINE);
      ended = (stripsTabs ? line.replace(/^\t+/, "") : line) === end;
      if (scan.at < scan.text.length) scan.at++;
    }
    if (!ended) scan.unclosed = true;
  }
}

function readSubshell(scan: Scan, backquoted?: string): void {
  const parent = scan.shell;
  scan.shell = { parent };
  nested(scan, () => {
    if (backquoted === undefined) return readList(scan, true);
    const inner = { ...scan, text: backquoted, at: 0, documents: [] };
    readList(inner, false);
    scan.tooDeep ||= inner.tooDeep;
  });
  scan.shell = parent;
}
