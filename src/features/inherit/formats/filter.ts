import { isTable, type Table } from "./table.js";

/** Says what becomes of each setting in a file. A key is the list of the names that lead to it. */
export interface Filter {
  /** Whether a setting or a section stays outside, whatever it holds. */
  skips(key: string[]): boolean;
  /** What the run gets. With undefined, the setting stays outside. */
  value(key: string[], value: string): string | undefined;
}

export function filterTable(table: Table, filter: Filter, key: string[] = []): Table {
  const entries = Object.entries(table).map(([name, value]) => [name, filterValue(value, filter, [...key, name])]);
  return Object.fromEntries(entries.filter(([, value]) => value !== undefined)) as Table;
}

function filterValue(value: unknown, filter: Filter, key: string[]): unknown {
  if (filter.skips(key)) return undefined;
  if (isTable(value)) return filterTable(value, filter, key);
  if (Array.isArray(value)) return filterList(value, filter, key);
  if (typeof value === "string") return filter.value(key, value);
  // A password may be all digits.
  return typeof value === "number" && filter.value(key, String(value)) === undefined ? undefined : value;
}

/** A list may be a command. A word is then named by the flag before it, and the command is no good without it. */
function filterList(list: unknown[], filter: Filter, key: string[]): unknown[] | undefined {
  const items = list.map((item, at) => {
    const flag = list[at - 1];
    const isFlagged = typeof flag === "string" && /^--[\w-]+$/.test(flag);
    return filterValue(item, filter, isFlagged ? [...key, flag] : key);
  });
  return items.includes(undefined) ? undefined : items;
}
