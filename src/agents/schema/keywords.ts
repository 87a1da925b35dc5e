// The keywords of JSON Schema that are enforced. Each checks only values of its own type, as the standard says.

/** Returns what is wrong with the value, which lies at `path` in the answer. */
export type Check = (value: unknown, path: string) => string | undefined;

export interface Scope {
  /** The schema that holds the keyword. */
  schema: Record<string, unknown>;
  below(schema: unknown, key?: string): Check;
  refer(target: string): Check;
  /** For a keyword whose own value is wrong. */
  refuse(rule: string): never;
}

export type Keyword = (argument: unknown, scope: Scope) => Check;

/** These ask nothing of a value. */
export const NOTES = "$schema $comment title description default examples deprecated readOnly writeOnly".split(" ");

const TYPES: Record<string, (value: unknown) => boolean> = {
  null: (value) => value === null,
  boolean: (value) => typeof value === "boolean",
  string: (value) => typeof value === "string",
  number: Number.isFinite,
  integer: Number.isInteger,
  array: Array.isArray,
  object: isObject,
};

const amount = (value: unknown): number | undefined => (typeof value === "number" ? value : undefined);
const characters = (value: unknown): number | undefined => (typeof value === "string" ? [...value].length : undefined);
const items = (value: unknown): number | undefined => (Array.isArray(value) ? value.length : undefined);

export const KEYWORDS: Record<string, Keyword> = {
  type(argument, scope) {
    const names = [argument].flat().map(String);
    if (!names.every((name) => Object.hasOwn(TYPES, name))) scope.refuse(`among ${Object.keys(TYPES).join(", ")}`);
    return rule((value) => names.some((name) => TYPES[name]?.(value)), `be of type ${names.join(" or ")}`);
  },
  enum: (argument, scope) => among(listOf(argument, scope)),
  const: (argument) => among([argument]),

  minimum: bound(amount, (size, limit) => size >= limit, "be at least N"),
  maximum: bound(amount, (size, limit) => size <= limit, "be at most N"),
  exclusiveMinimum: bound(amount, (size, limit) => size > limit, "be more than N"),
  exclusiveMaximum: bound(amount, (size, limit) => size < limit, "be less than N"),
  minLength: bound(characters, (size, limit) => size >= limit, "have at least N characters"),
  maxLength: bound(characters, (size, limit) => size <= limit, "have at most N characters"),
  minItems: bound(items, (size, limit) => size >= limit, "have at least N items"),
  maxItems: bound(items, (size, limit) => size <= limit, "have at most N items"),
  pattern(argument, scope) {
    const pattern = patternOf(argument) ?? scope.refuse("a regular expression");
    return rule((value) => typeof value !== "string" || pattern.test(value), `match ${String(pattern)}`);
  },

  items(argument, scope) {
    const check = scope.below(argument);
    return (value, path) =>
      firstFault(Array.isArray(value) ? value.entries() : [], ([at, item]) => check(item, `${path}[${at}]`));
  },
  uniqueItems(argument, scope) {
    if (typeof argument !== "boolean") scope.refuse("true or false");
    const isUnique = (list: unknown[]): boolean => new Set(list.map(spell)).size === list.length;
    return rule((value) => !argument || !Array.isArray(value) || isUnique(value), "have no item twice");
  },

  properties(argument, scope) {
    const checks = namedSchemas(argument, scope);
    return eachProperty((name) => checks.get(name));
  },
  additionalProperties(argument, scope) {
    const check = scope.below(argument);
    return eachProperty((name) => (Object.hasOwn(scope.schema.properties ?? {}, name) ? undefined : check));
  },
  required(argument, scope) {
    const names = listOf(argument, scope).map(String);
    return (value, path) =>
      firstFault(names, (name) =>
        isObject(value) && !Object.hasOwn(value, name) ? `${path}.${name} is missing` : undefined,
      );
  },

  allOf(argument, scope) {
    const checks = listedSchemas(argument, scope);
    return (value, path) => firstFault(checks, (check) => check(value, path));
  },
  anyOf: choice((fits) => fits >= 1, "fit one of anyOf"),
  oneOf: choice((fits) => fits === 1, "fit exactly one of oneOf"),
  not(argument, scope) {
    const check = scope.below(argument);
    return rule((value) => check(value, "") !== undefined, "not fit the schema under not");
  },

  $ref: (argument, scope) => scope.refer(String(argument)),
  $defs: definitions,
  definitions,
};

export function isObject(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

export function firstFault<Item>(all: Iterable<Item>, faultOf: (item: Item) => string | undefined): string | undefined {
  for (const item of all) {
    const fault = faultOf(item);
    if (fault !== undefined) return fault;
  }
  return undefined;
}

function rule(holds: (value: unknown) => boolean, wording: string): Check {
  return (value, path) => (holds(value) ? undefined : `${path} must ${wording}`);
}

function among(allowed: unknown[]): Check {
  const spellings = new Set(allowed.map(spell));
  return rule((value) => spellings.has(spell(value)), `be ${[...spellings].join(" or ")}`);
}

function bound(measure: typeof amount, holds: (size: number, limit: number) => boolean, wording: string): Keyword {
  return (argument, scope) => {
    const limit = amount(argument) ?? scope.refuse("a number");
    const isWithin = (size: number | undefined): boolean => size === undefined || holds(size, limit);
    return rule((value) => isWithin(measure(value)), wording.replace("N", String(limit)));
  };
}

function choice(holds: (fits: number) => boolean, wording: string): Keyword {
  return (argument, scope) => {
    const checks = listedSchemas(argument, scope);
    return rule((value) => holds(checks.filter((check) => check(value, "") === undefined).length), wording);
  };
}

function eachProperty(checkFor: (name: string) => Check | undefined): Check {
  return (value, path) =>
    firstFault(isObject(value) ? Object.entries(value) : [], ([name, inner]) =>
      checkFor(name)?.(inner, `${path}.${name}`),
    );
}

function definitions(argument: unknown, scope: Scope): Check {
  namedSchemas(argument, scope);
  return () => undefined;
}

function namedSchemas(argument: unknown, scope: Scope): Map<string, Check> {
  if (!isObject(argument)) scope.refuse("an object of schemas");
  return new Map(Object.entries(argument).map(([name, schema]) => [name, scope.below(schema, name)]));
}

function listedSchemas(argument: unknown, scope: Scope): Check[] {
  return listOf(argument, scope).map((schema, at) => scope.below(schema, String(at)));
}

function listOf(argument: unknown, scope: Scope): unknown[] {
  return Array.isArray(argument) ? argument : scope.refuse("an array");
}

function patternOf(source: unknown): RegExp | undefined {
  try {
    return typeof source === "string" ? new RegExp(source, "u") : undefined;
  } catch {
    return undefined;
  }
}

/** The same text for equal values, whatever the order of their keys. */
function spell(value: unknown): string {
  const sorted = (inner: object): object =>
    Object.fromEntries(Object.entries(inner).sort(([a], [b]) => (a < b ? -1 : 1)));
  return JSON.stringify(value, (_, inner: unknown) => (isObject(inner) ? sorted(inner) : inner));
}
