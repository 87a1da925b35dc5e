import { parse, stringify, YAMLParseError } from "yaml";
import { isTable, type Syntax } from "./table.js";

export const YAML: Syntax = {
  parse(text) {
    const value = parseQuietly(text) ?? {};
    if (!isTable(value)) throw new Error("it is not a mapping");
    return value;
  },
  print: (table) => stringify(table, { lineWidth: 0, aliasDuplicateObjects: false }),
};

/** The library's messages and warnings quote the lines around a fault. */
function parseQuietly(text: string): unknown {
  try {
    return parse(text, { logLevel: "error", merge: true, uniqueKeys: false });
  } catch (error) {
    throw error instanceof YAMLParseError ? new Error(`invalid YAML in line ${error.linePos?.[0].line}`) : error;
  }
}
