// Settings as plain values, whichever format they came from. A key with dots names a nested one, and `*` all.

import { isRecord } from "../../../core/base/objects.js";

export type Table = Record<string, unknown>;

/** How settings are written as text. */
export interface Syntax {
  parse(text: string): Table;
  print(table: Table): string;
}

/** Not a list, and not one of TOML's dates. */
export function isTable(value: unknown): value is Table {
  return isRecord(value) && !(value instanceof Date);
}

export function tableAt(value: unknown, ...keys: string[]): Table {
  const found = keys.reduce((table, key) => (isTable(table) ? table[key] : undefined), value);
  return isTable(found) ? found : {};
}

/** Tables are merged and lists are joined without repeats. Otherwise `upper` wins. */
export function merged(lower: Table, upper: Table, lists: "join" | "replace" = "join"): Table {
  const entries = Object.entries(upper).map(([key, value]): [string, unknown] => {
    const below = lower[key];
    if (isTable(below) && isTable(value)) return [key, merged(below, value, lists)];
    const joins = lists === "join" && Array.isArray(below) && Array.isArray(value);
    return [key, joins ? joined(below, value) : value];
  });
  return { ...lower, ...Object.fromEntries(entries) };
}

/** The part of a table that the keys name, and the rest. */
export function split(table: Table, keys: string[]): { named: Table; rest: Table } {
  const named: [string, unknown][] = [];
  const rest: [string, unknown][] = [];
  for (const [key, value] of Object.entries(table)) {
    const deeper = keys.flatMap((each) => (each.startsWith(`${key}.`) ? each.slice(key.length + 1) : []));
    if (keys.includes(key) || keys.includes("*")) named.push([key, value]);
    else if (deeper.length === 0 || !isTable(value)) rest.push([key, value]);
    else {
      const parts = split(value, deeper);
      if (!isEmpty(parts.named)) named.push([key, parts.named]);
      if (!isEmpty(parts.rest)) rest.push([key, parts.rest]);
    }
  }
  return { named: Object.fromEntries(named), rest: Object.fromEntries(rest) };
}

/** What `now` has added to `before`, or changed in it. */
export function changesIn(now: Table, before: Table): Table {
  const entries = Object.entries(now).flatMap(([key, value]): [string, unknown][] => {
    const old = before[key];
    if (isSame(value, old)) return [];
    return [[key, isTable(value) && isTable(old) ? changesIn(value, old) : value]];
  });
  return Object.fromEntries(entries);
}

/** Whatever the order of their keys. */
export function isSame(one: unknown, other: unknown): boolean {
  return sortedJson(one) === sortedJson(other);
}

/** Unlike the audit log's canonical form, this tells TOML's dates apart. */
function sortedJson(value: unknown): string {
  const sorted = (_: string, inner: unknown): unknown =>
    isTable(inner) ? Object.fromEntries(Object.entries(inner).sort(([a], [b]) => (a < b ? -1 : 1))) : inner;
  return JSON.stringify(value, sorted);
}

export function isEmpty(table: Table): boolean {
  return Object.keys(table).length === 0;
}

function joined(lower: unknown[], upper: unknown[]): unknown[] {
  return [...lower, ...upper.filter((item) => !lower.some((each) => isSame(each, item)))];
}
