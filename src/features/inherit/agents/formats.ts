import { parse, printParseErrorCode, type ParseError } from "jsonc-parser";
import { isTable, type Table } from "./values.js";

export interface Format {
  /** Throws an error that gives the line, and quotes nothing of the text. */
  parse(bytes: Buffer): Table;
  print(table: Table): string;
}

/** With comments and trailing commas. */
export const JSON_FORMAT: Format = {
  parse(bytes) {
    const text = decode(bytes);
    const errors: ParseError[] = [];
    const value: unknown = parse(text, errors, { allowTrailingComma: true, allowEmptyContent: true });
    const [first] = errors;
    if (first) {
      const line = text.slice(0, first.offset).split("\n").length;
      throw new Error(`${printParseErrorCode(first.error)} in line ${line}`);
    }
    if (value !== undefined && !isTable(value)) throw new Error("it is not an object");
    return value ?? {};
  },
  print: (table) => `${JSON.stringify(table, null, 2)}\n`,
};

export async function formatOf(path: string): Promise<Format> {
  if (!path.endsWith(".toml")) return JSON_FORMAT;
  const toml = await import("smol-toml");
  return {
    parse(bytes) {
      try {
        return toml.parse(decode(bytes));
      } catch (cause) {
        // Its own message quotes the lines around the fault, which may hold a token.
        throw cause instanceof toml.TomlError ? new Error(`invalid TOML in line ${cause.line}`) : cause;
      }
    },
    print: toml.stringify,
  };
}

/** For a file that a run may have written. */
export function parseOrNothing(format: Format, bytes: Buffer | undefined): Table | undefined {
  try {
    return bytes && format.parse(bytes);
  } catch {
    return undefined;
  }
}

/** The decoder drops a byte order mark. */
function decode(bytes: Buffer): string {
  return new TextDecoder().decode(bytes).replaceAll("\r\n", "\n");
}
