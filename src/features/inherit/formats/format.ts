import { JSON_SYNTAX } from "./json.js";
import { INI, NPMRC, YARNRC } from "./lines.js";
import type { Syntax, Table } from "./table.js";

/** Reads and writes the files of one syntax. */
export interface Format extends Omit<Syntax, "parse"> {
  /** Throws an error that quotes nothing of the text, which may hold a token. */
  parse(bytes: Buffer): Table;
}

export type FormatName = "json" | "toml" | "yaml" | "npmrc" | "yarnrc" | "ini" | "properties";

export const JSON_FORMAT: Format = fileFormat(JSON_SYNTAX);

/** The larger libraries are loaded only for a user who has such a file. */
export async function loadFormat(name: FormatName): Promise<Format> {
  if (name === "toml") {
    const { TOML } = await import("./toml.js");
    return fileFormat(TOML);
  }
  if (name === "yaml") {
    const { YAML } = await import("./yaml.js");
    return fileFormat(YAML);
  }
  if (name === "properties") {
    const { PROPERTIES } = await import("./properties.js");
    return fileFormat(PROPERTIES);
  }
  return fileFormat({ json: JSON_SYNTAX, npmrc: NPMRC, yarnrc: YARNRC, ini: INI }[name]);
}

/** For an agent's settings. */
export function formatOf(path: string): Promise<Format> {
  return loadFormat(path.endsWith(".toml") ? "toml" : "json");
}

/** Undefined for a file that is missing or cannot be understood. */
export function parseOrNothing(format: Format, bytes: Buffer | undefined): Table | undefined {
  try {
    return bytes && format.parse(bytes);
  } catch {
    return undefined;
  }
}

function fileFormat(syntax: Syntax): Format {
  // The decoder drops a byte order mark.
  return { ...syntax, parse: (bytes) => syntax.parse(new TextDecoder().decode(bytes).replace(/\r\n?/g, "\n")) };
}
