import { Transform } from "node:stream";
import { spellingsOf } from "./spellings.js";

/** A shorter key may be an ordinary word, as local model servers have, and masking it would damage good answers. */
const MIN_DISTINCT = 16;
/** How much of a spelling the first, quick search looks for. */
const START_LENGTH = 8;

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
