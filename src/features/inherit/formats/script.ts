import type { Filter } from "./filter.js";

/** A comment, or a string with the name that it is given to: `NAME = "…"`, `NAME '…'` or `NAME("…")`. */
const PIECE =
  /\/\*[^]*?\*\/|\/\/.*|(?:(?<!\w)(\w+)["']?\]?[ \t]*[=:(,]?[ \t]*)?("""[^]*?"""|'''[^]*?'''|"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*')/g;
/** What stands before a string on its line, if that gives it to a credential: also in `password = env("X") ?: "…"`. */
const NAMES = /[\w.]+(?=["']?\]?[ \t]*(?:=(?!=)|,))/g;

/** Groovy and Kotlin. The code stays, and a string that cannot come along is emptied. */
export function filterScript(text: string, filter: Filter): string {
  return text.replace(PIECE, (piece: string, name: string | undefined, literal: string | undefined, at: number) => {
    // A comment may have an old password in it. Its lines stay, so that an error names the right one.
    if (literal === undefined) return piece.replace(/[^\n]/g, "");
    const quote = /^("""|'''|"|')/.exec(literal)?.[0] ?? "";
    const start = at + piece.length - literal.length;
    const before =
      text
        .slice(text.lastIndexOf("\n", start) + 1, start)
        .split(/[;{}]/)
        .at(-1) ?? "";
    const names = [name ?? "", ...(before.match(NAMES) ?? [])];
    const inner = literal.slice(quote.length, -quote.length);
    // The name of a variable or a property is no secret, and an empty one is an error.
    const isLookUp = /^(?:getenv|\w*[pP]roperty|environmentVariable)$/.test(name ?? "");
    const values = isLookUp ? [inner] : names.map((each) => filter.value([each], inner));
    const value = values.includes(undefined) ? "" : values[0];
    return piece.slice(0, -literal.length) + quote + value + quote;
  });
}
