import { parse, printParseErrorCode, type ParseError } from "jsonc-parser";
import { isTable, type Syntax } from "./table.js";

/** With comments and trailing commas. */
export const JSON_SYNTAX: Syntax = {
  parse(text) {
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
