// Records are read at every start, and zod takes longer to load than a start does. So a schema is made of plain checks.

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
  return (value) => isObject(value) && Object.entries(fields).every(([name, check]) => check(value[name]));
}

/** An object with any keys. */
export function mapOf(check: Check): Check {
  return (value) => isObject(value) && Object.values(value).every(check);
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

function isObject(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}
