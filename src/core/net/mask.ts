import { Transform } from "node:stream";

/** A shorter key may be an ordinary word, as local model servers have, and masking it would damage good answers. */
const MIN_DISTINCT = 16;
/** How much of a spelling the first, quick search looks for. */
const START_LENGTH = 8;
/** An encoded form that is shorter than this could stand in any text. */
const MIN_ENCODED = 8;

/** How servers write text into a URL, JSON or HTML. They disagree on which characters need it. */
const ESCAPES: ((text: string) => string)[] = [
  (text) => text,
  encodeURI,
  encodeURIComponent,
  (text) => encodeURIComponent(encodeURIComponent(text)),
  (text) => new URLSearchParams({ "": text }).toString().slice(1),
  (text) => text.replace(/[^\w.~/-]/g, (character) => `%${codeOf(character)}`),
  (text) => text.replace(/[^a-z0-9]/gi, (character) => `%${codeOf(character)}`),
  (text) => text.replace(/./g, (character) => `%${codeOf(character)}`),
  (text) => JSON.stringify(text).slice(1, -1),
  (text) => JSON.stringify(text).slice(1, -1).replaceAll("/", "\\/"),
  (text) => text.replace(/[+<>&'"]/g, (character) => `\\u00${codeOf(character)}`),
  (text) => text.replace(/[=<>&']/g, (character) => `\\u00${codeOf(character)}`),
  (text) => text.replace(/[+<>&'"]/g, (character) => `&#${character.charCodeAt(0)};`),
  (text) => text.replace(/[/=<>&'"]/g, (character) => `&#x${codeOf(character)};`),
  (text) => text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;").replaceAll('"', "&quot;"),
];

/** The texts to overwrite, in any letter case: servers lower the case of header names and host names. */
export interface Mask {
  /** In lower case, longest first. */
  spellings: string[];
  /** Finds the places where one of them may start. */
  starts: RegExp;
}

export interface Masks {
  all: Mask;
  /** Only the spellings that no ordinary text holds. */
  distinct: Mask;
}

export function createMasks(secrets: string[]): Masks {
  const spellings = [...new Set(secrets.flatMap(spellingsOf))].sort((one, other) => other.length - one.length);
  return { all: maskOf(spellings), distinct: maskOf(spellings.filter(({ length }) => length >= MIN_DISTINCT)) };
}

/** Overwrites a key in a body as it streams. The length stays, so `Content-Length` holds. */
export function maskStream(mask: Mask): Transform {
  let held = "";
  return new Transform({
    transform(chunk: Buffer, _encoding, done): void {
      const text = maskText(held + chunk.toString("latin1"), mask);
      const ready = text.length - overlap(text, mask);
      held = text.slice(ready);
      done(null, Buffer.from(text.slice(0, ready), "latin1"));
    },
    flush(done): void {
      done(null, Buffer.from(held, "latin1"));
    },
  });
}

export function maskText(text: string, { spellings, starts }: Mask): string {
  let masked = "";
  for (const { index } of text.matchAll(starts)) {
    if (index < masked.length) continue;
    const found = spellings.find((spelling) => text.slice(index, index + spelling.length).toLowerCase() === spelling);
    if (found) masked += text.slice(masked.length, index) + "*".repeat(found.length);
  }
  return masked + text.slice(masked.length);
}

function maskOf(spellings: string[]): Mask {
  const starts = new Set(spellings.map((spelling) => spelling.slice(0, START_LENGTH).replace(/\W/g, "\\$&")));
  // A look-ahead consumes nothing, so a false start cannot hide a true one that overlaps it.
  return { spellings, starts: new RegExp(spellings.length > 0 ? `(?=${[...starts].join("|")})` : "$", "gi") };
}

/** How much of the text's end could be a spelling's start. Only that waits, so a line or an event never does. */
function overlap(text: string, { spellings }: Mask): number {
  const end = text.slice(-(spellings[0]?.length ?? 1)).toLowerCase();
  const lastLine = end.slice(end.lastIndexOf("\n") + 1);
  for (let at = 0; at < lastLine.length; at++) {
    const rest = lastLine.slice(at);
    if (spellings.some((spelling) => spelling.startsWith(rest))) return rest.length;
  }
  return 0;
}

/** The ways in which a reply may quote a secret of printable ASCII, in lower case. */
function spellingsOf(secret: string): string[] {
  const forms = [
    secret,
    Buffer.from(secret).toString("hex"),
    ...base64Forms(secret, "base64"),
    ...base64Forms(secret, "base64url"),
  ];
  // probe key-masked-when-encoded: []
  const encoded: string[] = forms.flatMap((form) => ESCAPES.map((escape) => escape(form))).filter(isLongEnough);
  return [secret, ...encoded].map((spelling) => spelling.toLowerCase());
}

/**
 * Base64 takes three bytes at a time, so a secret inside a longer text has three forms, by what comes before it. Each is
 * cut to the characters that depend on the secret alone, and also given with the end that it has when nothing follows.
 */
function base64Forms(secret: string, alphabet: "base64" | "base64url"): string[] {
  return [0, 1, 2].flatMap((before) => {
    const whole = Buffer.from(" ".repeat(before) + secret).toString(alphabet);
    const start = Math.ceil((before * 8) / 6);
    const end = Math.floor(((before + secret.length) * 8) / 6);
    return [whole.slice(start, end), whole.slice(start).replace(/=+$/, "")];
  });
}

function isLongEnough(spelling: string): boolean {
  return spelling.length >= MIN_ENCODED;
}

function codeOf(character: string): string {
  return character.charCodeAt(0).toString(16);
}
