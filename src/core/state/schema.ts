// Records are read at every start, and zod takes longer to load than a start does. So a schema is made of plain checks.
import { isRecord } from "../base/objects.js";

/** How one kind of record is stored. */
export interface Schema<Value> {
  /** Throws, or gives undefined, for a damaged record. */
  parse(bytes: Buffer): Value | undefined;
  print(value: Value): string | Uint8Array;
}

export type Check = (value: unknown) => boolean;

/** JSON of the shape that `check` accepts. */
export function json<Value>(check: Check): Schema<Value> {
  return {
    parse(bytes) {
      const value: unknown = JSON.parse(bytes.toString());
      return check(value) ? (value as Value) : undefined;
    },
    print: (value) => JSON.stringify(value),
  };
}

/**
 * A line of JSON for each item, in a file that is added to. What follows the last newline is still being written, and a
 * full disk can leave half a line, so the file counts as damaged only if none of its lines is an item.
 */
export function jsonLines<Item>(check: Check): Schema<Item[]> {
  const itemsIn = (line: string): Item[] => {
    try {
      const value: unknown = JSON.parse(line);
      return check(value) ? [value as Item] : [];
    } catch {
      return [];
    }
  };
  return {
    parse(bytes) {
      const lines = bytes.toString().split("\n").slice(0, -1);
      const items = lines.flatMap(itemsIn);
      return items.length === 0 && lines.length > 0 ? undefined : items;
    },
    print: (items) => items.map((item) => `${JSON.stringify(item)}\n`).join(""),
  };
}

/** Text that matches `pattern`. */
export function text(pattern: RegExp): Schema<string> {
  return {
    parse(bytes) {
      const value = bytes.toString();
      return pattern.test(value) ? value : undefined;
    },
    print: (value) => value,
  };
}

export const isString: Check = (value) => typeof value === "string";
export const isNumber: Check = (value) => typeof value === "number";
export const isBoolean: Check = (value) => typeof value === "boolean";

/** An object with these fields. It may have others, since a later release may add some. */
export function objectWith(fields: Record<string, Check>): Check {
  return (value) => isRecord(value) && Object.entries(fields).every(([name, check]) => check(value[name]));
}

/** An object with any keys. */
export function mapOf(check: Check): Check {
  return (value) => isRecord(value) && Object.values(value).every(check);
}

export function listOf(check: Check): Check {
  return (value) => Array.isArray(value) && value.every(check);
}

export function oneOf(...values: unknown[]): Check {
  return (value) => values.includes(value);
}

export function matching(pattern: RegExp): Check {
  return (value) => typeof value === "string" && pattern.test(value);
}

export function optional(check: Check): Check {
  return (value) => value === undefined || check(value);
}

export function nullable(check: Check): Check {
  return (value) => value === null || check(value);
}
