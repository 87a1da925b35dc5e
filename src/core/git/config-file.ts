/** One setting of a git config. */
export interface GitEntry {
  /** `section.subsection.name`, with section and name in lower case. */
  key: string;
  /** Undefined for a name that stands alone, which git takes as true. */
  value: string | undefined;
}

export interface GitConfig {
  /** Also those after a bad line, since they apply as soon as somebody mends it. */
  entries: GitEntry[];
  /** The first line for whose syntax git refuses the whole file. */
  badLine: number | undefined;
}

interface Cursor {
  text: string;
  at: number;
}

const SECTION = /\[([A-Za-z0-9.-]*)/y;
const BEFORE_SUBSECTION = /[ \t\r]+"/y;
const NAME = /([A-Za-z][A-Za-z0-9-]*)[ \t]*/y;
const SPACE = /[ \t\r\n]*/y;
// probe git-comment-ends-at-its-line: /(?:\\\n|[^\n])*/y
const REST_OF_LINE = /[^\n]*/y;
const PLAIN = /[^\n\\"#; \t\r]*/y;
const ESCAPES = new Map(Object.entries({ n: "\n", t: "\t", b: "\b", "\\": "\\", '"': '"', "\n": "" }));
export const WRITABLE_KEY = /^(?:([a-z0-9-]*)\.(?:([^\n\0]*)\.)?)?([a-z][a-z0-9-]*)$/;

/** Reads the text of one file as git does, in one pass. Includes are entries like any other. */
export function parseGitConfig(source: string): GitConfig {
  // To git the end of the file is the end of a line, also after a backslash.
  const cursor = { text: `${source.replace(/^\ufeff/, "").replaceAll("\r\n", "\n")}\n\n`, at: 0 };
  const config: GitConfig = { entries: [], badLine: undefined };
  let keyOf = (name: string): string => name;
  for (take(cursor, SPACE); cursor.at < cursor.text.length; take(cursor, SPACE)) {
    const start = cursor.at;
    const first = cursor.text.charAt(start);
    const header = first === "[" ? readHeader(cursor) : undefined;
    const entry = first === "[" ? undefined : readEntry(cursor, keyOf);
    if (header) keyOf = keysUnder(header);
    else if (entry) config.entries.push(entry);
    else {
      if (first !== "#" && first !== ";") config.badLine ??= cursor.text.slice(0, start).split("\n").length;
      take(cursor, REST_OF_LINE);
    }
  }
  return config;
}

/** Text from which every version of git reads exactly these entries. Throws for one that no text can give. */
export function formatGitConfig(entries: GitEntry[]): string {
  const lines: string[] = [];
  let current = "";
  for (const { key, value } of entries) {
    const [, section, subsection, name] = WRITABLE_KEY.exec(key) ?? [];
    let header = section === undefined ? "" : `[${section}]`;
    if (subsection !== undefined) header = `[${section} ${quoted(subsection)}]`;
    // A name without a section can only stand above the first header.
    if (!name || header === "[]" || (current && !header) || value?.includes("\0")) {
      throw new RangeError(`The setting ${JSON.stringify(key)} cannot be written to a git config.`);
    }
    if (header !== current) lines.push(header);
    current = header;
    lines.push(value === undefined ? `\t${name}` : `\t${name} = ${needsQuotes(value) ? quoted(value) : value}`);
  }
  return lines.map((line) => `${line}\n`).join("");
}

// The readers below never step over the newline at which they fail.

function readHeader(cursor: Cursor): string | undefined {
  let header = (take(cursor, SECTION)?.[1] ?? "").toLowerCase();
  if (take(cursor, BEFORE_SUBSECTION)) {
    header += ".";
    for (; cursor.text[cursor.at] !== '"'; cursor.at++) {
      if (cursor.text[cursor.at] === "\\") cursor.at++;
      if (cursor.text[cursor.at] === "\n") return undefined;
      header += cursor.text.charAt(cursor.at);
    }
    cursor.at++;
  }
  if (cursor.text[cursor.at] !== "]") return undefined;
  cursor.at++;
  return header;
}

function readEntry(cursor: Cursor, keyOf: (name: string) => string): GitEntry | undefined {
  const name = take(cursor, NAME)?.[1];
  if (!name) return undefined;
  const key = keyOf(name.toLowerCase());
  if (cursor.text[cursor.at] === "\n") return { key, value: undefined };
  if (cursor.text[cursor.at] !== "=") return undefined;
  cursor.at++;
  const value = readValue(cursor);
  return value === undefined ? undefined : { key, value: beforeNul(value) };
}

function readValue(cursor: Cursor): string | undefined {
  let value = "";
  let spaces = "";
  let inQuotes = false;
  while (cursor.text[cursor.at] !== "\n") {
    const character = takeCharacter(cursor);
    if (!inQuotes && " \t\r".includes(character)) {
      // From 2.45 on git keeps an unquoted tab inside a value. Before, it became a space.
      if (value) spaces += " ";
    } else if (!inQuotes && "#;".includes(character)) {
      take(cursor, REST_OF_LINE);
    } else {
      let piece: string | undefined = "";
      if (character === '"') inQuotes = !inQuotes;
      else if (character === "\\") piece = ESCAPES.get(takeCharacter(cursor));
      else piece = character + (take(cursor, PLAIN)?.[0] ?? "");
      if (piece === undefined) return undefined;
      value += spaces + piece;
      spaces = "";
    }
  }
  return inQuotes ? undefined : value;
}

/** git hands keys and values on as C strings: under `[core "hookspath<NUL>"]`, every name sets `core.hookspath`. */
function keysUnder(header: string): (name: string) => string {
  const cut = beforeNul(header);
  return (name) => (cut.length === header.length ? `${header}.${name}` : cut);
}

function beforeNul(text: string): string {
  const end = text.indexOf("\0");
  return end < 0 ? text : text.slice(0, end);
}

function take(cursor: Cursor, pattern: RegExp): RegExpExecArray | null {
  pattern.lastIndex = cursor.at;
  const match = pattern.exec(cursor.text);
  if (match) cursor.at = pattern.lastIndex;
  return match;
}

function takeCharacter(cursor: Cursor): string {
  cursor.at++;
  return cursor.text.charAt(cursor.at - 1);
}

function needsQuotes(value: string): boolean {
  return /^ | $|[#;"\\\n\t\r]/.test(value);
}

function quoted(text: string): string {
  return `"${text.replace(/["\\]/g, "\\$&").replaceAll("\n", "\\n")}"`;
}
