import type { Word } from "./shell-syntax.js";

export interface UnitSetting {
  name: string;
  value: string;
}

const ESCAPES = new Map(Object.entries({ n: "\n", t: "\t", s: " " }));
const TOKEN = /\\x[0-9a-fA-F]{2}|\\.|\$\$|\$\{\w+\}|%.|\w+|./gs;
const LONE_VARIABLE = /^\$(\w+)$/;

/** The settings of a systemd unit or drop-in, of all its sections, in order. */
export function parseUnit(text: string): UnitSetting[] {
  const lines: string[] = [];
  let continued = "";
  for (const raw of text.split(/\r\n|\r|\n/)) {
    const line = raw.trim();
    // A comment is never continued, and does not end a line that is.
    if (line.startsWith("#") || line.startsWith(";")) continue;
    if (endsInLoneBackslash(line)) {
      continued += `${line.slice(0, -1)} `;
    } else {
      lines.push(continued + line);
      continued = "";
    }
  }
  return [...lines, continued].flatMap((line) => {
    const equals = line.indexOf("=");
    return equals < 0 ? [] : { name: line.slice(0, equals).trim(), value: line.slice(equals + 1).trim() };
  });
}

/** The commands of an `Exec…=` value, which is no shell's: `;` separates them only where it stands alone. */
export function unitCommands(value: string): Word[][] {
  const commands: Word[][] = [[]];
  for (const word of unitWords(value)) {
    if (word.length === 1 && word[0] === ";") commands.push([]);
    else commands.at(-1)?.push(word);
  }
  return commands.map(([command, ...args]) => {
    const [first = "", ...rest] = command ?? [];
    const prefix = typeof first === "string" ? (/^[-@+!:|]*/.exec(first)?.[0] ?? "") : "";
    const program = [typeof first === "string" ? first.slice(prefix.length) : first, ...rest];
    // After `@`, the second word is only the name that the program sees.
    return [program, ...args.slice(prefix.includes("@") ? 1 : 0)];
  });
}

/** Splits a value at unquoted blanks. A specifier becomes a variable whose name is the specifier, such as `%h`. */
export function unitWords(value: string): Word[] {
  const words: Word[] = [];
  let word: Word | undefined;
  let quote = "";
  for (const [token] of value.matchAll(TOKEN)) {
    if (!quote && (token === " " || token === "\t")) {
      word = undefined;
      continue;
    }
    if (!word) {
      word = [];
      words.push(word);
    }
    if (token === quote) quote = "";
    else if (!quote && (token === '"' || token === "'")) quote = token;
    else addToken(word, token);
  }
  return words.map((each) => {
    const name = each.length === 1 && typeof each[0] === "string" ? LONE_VARIABLE.exec(each[0])?.[1] : undefined;
    return name ? [{ name, quoted: false }] : each;
  });
}

/** A value that is one path, blanks and all, as `WorkingDirectory=` and `EnvironmentFile=` take. */
export function unitPath(value: string): Word {
  const word: Word = [];
  for (const [token] of value
    .replace(/^-?~$/, "%h")
    .replace(/^-/, "")
    .matchAll(/%.|[^%]+/gs)) {
    if (token.startsWith("%")) addToken(word, token);
    else word.push(token);
  }
  return word;
}

function addToken(word: Word, token: string): void {
  let text = token;
  if (token === "%%" || token === "$$") text = token.slice(1);
  else if (/^\\x../.test(token)) text = String.fromCharCode(parseInt(token.slice(2), 16));
  else if (/^\\./s.test(token)) text = ESCAPES.get(token.slice(1)) ?? token.slice(1);
  else if (/^(%.|\$\{)/s.test(token)) {
    word.push({ name: token.startsWith("%") ? token : token.slice(2, -1), quoted: true });
    return;
  }
  const last = word.at(-1);
  if (typeof last === "string") word[word.length - 1] = last + text;
  else word.push(text);
}

function endsInLoneBackslash(line: string): boolean {
  let count = 0;
  while (line[line.length - 1 - count] === "\\") count++;
  return count % 2 === 1;
}
