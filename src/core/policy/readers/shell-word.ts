import { nested, take, type Part, type Reference, type Scan, type Word } from "./shell-syntax.js";

/** Reads the commands of a substitution: up to its `)`, or from the text between backquotes. */
export type ReadCommands = (scan: Scan, backquoted?: string) => void;

type Context = "bare" | "quoted" | "braced" | "bracedInQuotes";

const UNKNOWN: Part = { choices: [] };
const PLAIN: Record<Context, RegExp> = {
  bare: /[^ \t\n;&|()<>'"\\$`{]*/y,
  quoted: /[^"\\$`]*/y,
  braced: /[^}'"\\$`]*/y,
  bracedInQuotes: /[^}"\\$`]*/y,
};
const ENDS: Record<Context, string> = { bare: " \t\n;&|()<>", quoted: '"', braced: "}", bracedInQuotes: "}" };
/** Most words are nothing but this. */
const PLAIN_WORD = /[^ \t\n;&|()<>'"\\$`{~]+(?=[ \t\n;&|()<>])/y;
const BEFORE_TILDE = /(?:\w+=)?(?=~[\w.-]*(?:[/ \t\n;&|):}]|$))/y;
const TILDE = /~[\w.-]*/y;
const ALTERNATIVES = /\{[^\s{}'"\\$`;&|()<>]*\}/y;
const OPENING_BRACE = /\{/y;
const NAME = /[A-Za-z_]\w*|0/y;
const ELEMENTS = /\[[@*0]\]/y;
const FALLBACK = /:?[-=]/y;
const SPECIAL_PARAMETER = /[0-9@*#?$!-]/y;

/** Reads one word of shell. Each character is looked at a bounded number of times. */
export function readWord(scan: Scan, readCommands: ReadCommands, context: Context = "bare", word: Word = []): Word {
  const plain = context === "bare" ? take(scan, PLAIN_WORD) : "";
  if (plain) return [plain];
  const inQuotes = context === "quoted" || context === "bracedInQuotes";
  if (context !== "quoted") readTilde(scan, word);
  for (;;) {
    append(word, take(scan, PLAIN[context]));
    const character = scan.text[scan.at];
    if (character === undefined || ENDS[context].includes(character)) {
      if (context !== "bare") skipClosing(scan);
      return word;
    }
    if (character === "{") {
      append(word, readAlternatives(scan));
      continue;
    }
    scan.at++;
    if (character === "\\") append(word, readEscape(scan, inQuotes));
    else if (character === "'") append(word, readUpTo(scan, "'", false));
    else if (character === '"') nested(scan, () => readWord(scan, readCommands, "quoted", word));
    else if (character === "$") append(word, readDollar(scan, readCommands, inQuotes));
    else {
      const backquoted = readUpTo(scan, "`", true).replace(/\\([\\`$])/g, "$1");
      append(word, readOutput(scan, readCommands, backquoted));
    }
  }
}

/** Steps past the `))` of arithmetic, where `<<` begins no here-document. */
export function skipArithmetic(scan: Scan): void {
  let open = 0;
  do {
    const character = scan.text[scan.at];
    scan.at++;
    if (character === "(") open++;
    if (character === ")") open--;
  } while (open > 0 && scan.at < scan.text.length);
  if (open > 0) scan.unclosed = true;
}

function readTilde(scan: Scan, word: Word): void {
  BEFORE_TILDE.lastIndex = scan.at;
  if (!BEFORE_TILDE.test(scan.text)) return;
  append(word, take(scan, BEFORE_TILDE));
  const tilde = take(scan, TILDE);
  append(word, { name: tilde === "~" ? "HOME" : tilde, quoted: true });
}

function readAlternatives(scan: Scan): Part {
  const text = take(scan, ALTERNATIVES) || take(scan, OPENING_BRACE);
  return text.includes(",") ? { choices: text.slice(1, -1).split(",") } : text;
}

function readEscape(scan: Scan, inQuotes: boolean): string {
  const character = scan.text.charAt(scan.at);
  scan.at += character.length;
  if (character === "\n") return "";
  return inQuotes && !'$`"\\'.includes(character) ? `\\${character}` : character;
}

function readDollar(scan: Scan, readCommands: ReadCommands, quoted: boolean): Part {
  const next = scan.text[scan.at];
  if (scan.text.startsWith("((", scan.at)) {
    skipArithmetic(scan);
    return UNKNOWN;
  }
  if (next === "(" || next === "{" || (next === "'" && !quoted)) {
    scan.at++;
    if (next === "{") return readBraced(scan, readCommands, quoted);
    if (next === "(") return readOutput(scan, readCommands);
    const text = readUpTo(scan, "'", true);
    return text.includes("\\") ? UNKNOWN : text;
  }
  const name = take(scan, NAME);
  if (name) return { name, quoted };
  return take(scan, SPECIAL_PARAMETER) ? UNKNOWN : "$";
}

function readOutput(scan: Scan, readCommands: ReadCommands, backquoted?: string): Part {
  const start = scan.commands.length;
  readCommands(scan, backquoted);
  const [last, before] = scan.commands.slice(Math.max(start, scan.commands.length - 2)).reverse();
  return last && !last.piped ? { last: last.words, before: before?.words ?? [] } : UNKNOWN;
}

function readBraced(scan: Scan, readCommands: ReadCommands, quoted: boolean): Part {
  const reference: Reference = { name: take(scan, NAME) || take(scan, SPECIAL_PARAMETER), quoted };
  take(scan, ELEMENTS);
  const operator = take(scan, FALLBACK);
  const word: Word = [];
  nested(scan, () => readWord(scan, readCommands, quoted ? "bracedInQuotes" : "braced", word));
  if (operator) return { ...reference, fallback: { word, assigns: operator.endsWith("=") } };
  if (word.length === 1 && word[0] === "%/*") return { last: [["dirname"], [reference]], before: [] };
  return word.every((part) => part === "") ? reference : UNKNOWN;
}

function readUpTo(scan: Scan, quote: string, escapes: boolean): string {
  const { text, at: start } = scan;
  while (scan.at < text.length && text[scan.at] !== quote) scan.at += escapes && text[scan.at] === "\\" ? 2 : 1;
  const inside = text.slice(start, scan.at);
  skipClosing(scan);
  return inside;
}

function skipClosing(scan: Scan): void {
  if (scan.at >= scan.text.length) scan.unclosed = true;
  scan.at = Math.min(scan.at + 1, scan.text.length);
}

function append(word: Word, part: Part): void {
  const last = word.at(-1);
  if (typeof part === "string" && typeof last === "string") word[word.length - 1] = last + part;
  else if (part !== "") word.push(part);
}
