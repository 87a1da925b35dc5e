import { parse, stringify } from "dot-properties";
import type { Syntax } from "./table.js";

/** Java's. */
export const PROPERTIES: Syntax = {
  parse: (text) => parse(text),
  print: (table) => `${stringify(table, { lineWidth: null, keySep: "=" })}\n`,
};
