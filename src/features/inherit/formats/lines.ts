// The syntaxes that have one setting on a line. Yarn's and Python's are dialects that no small library reads.
import ini from "ini";
import { isTable, type Syntax, type Table } from "./table.js";

export const NPMRC: Syntax = {
  parse: (text) => ini.parse(text),
  print: (table) => ini.stringify(table),
};

/** Yarn 1's `name value`, either of which may be quoted. */
export const YARNRC: Syntax = {
  parse(text) {
    const settings = new Map<string, string>();
    for (const line of text.split("\n")) {
      const [, name, value] = /^("[^"]*"|[^\s#":][^\s"]*?):?\s+("[^"]*"|\S+)/.exec(line) ?? [];
      if (name && value) settings.set(unquoted(name), unquoted(value));
    }
    return Object.fromEntries(settings);
  },
  print: (table) =>
    linesOf(table, (name, value) => `"${name}" ${/^(?:true|false|\d+)$/.test(value) ? value : `"${value}"`}`),
};

/** Python's, in which a line that is indented further goes on with the value above it. */
export const INI: Syntax = {
  parse(text) {
    const sections = new Map<string, Map<string, string>>();
    // Go's file has settings and no header.
    const top = new Map<string, string>();
    let section = top;
    let last: { name: string; indent: number } | undefined;
    for (const line of text.split("\n")) {
      const content = line.trim();
      const indent = line.search(/\S/);
      if (/^(?:$|[#;])/.test(content)) continue;
      const header = /^\[(.+)\]/.exec(content)?.[1];
      if (last && indent > last.indent) {
        section.set(last.name, `${section.get(last.name)}\n${content}`);
      } else if (header) {
        section = sections.get(header) ?? new Map();
        sections.set(header, section);
        last = undefined;
      } else {
        const [, name, value] = /^([^=:]+)[=:](.*)$/.exec(content) ?? [];
        if (name === undefined || value === undefined) throw new Error("a line is no setting");
        last = { name: name.trim(), indent };
        section.set(last.name, value.trim());
      }
    }
    const tables = [...sections].map(([header, settings]) => [header, Object.fromEntries(settings)] as const);
    return { ...Object.fromEntries(top), ...Object.fromEntries(tables) };
  },
  print: (table) =>
    Object.entries(table)
      .map(([header, section]) => `[${header}]\n${isTable(section) ? linesOf(section, iniLine) : ""}`)
      .join(""),
};

function linesOf(table: Table, line: (name: string, value: string) => string): string {
  return Object.entries(table)
    .map(([name, value]) => `${line(name, String(value))}\n`)
    .join("");
}

function iniLine(name: string, value: string): string {
  return `${name} = ${value.replaceAll("\n", "\n    ")}`;
}

function unquoted(text: string): string {
  return /^(["']).*\1$/s.test(text) ? text.slice(1, -1) : text;
}
