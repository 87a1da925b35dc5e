import { parse, stringify, TomlError } from "smol-toml";
import type { Syntax } from "./table.js";

export const TOML: Syntax = {
  parse(text) {
    try {
      return parse(text);
    } catch (error) {
      // The library's message quotes the lines around the fault.
      throw error instanceof TomlError ? new Error(`invalid TOML in line ${error.line}`) : error;
    }
  },
  print: stringify,
};
