import * as z from "zod/mini";
import { section } from "./shapes.js";

/**
 * A key that holds a `Value`. Its schema is built only for a config that has the key: building them all would add
 * several milliseconds to a start. The published declarations leave `build` out, so that they stand without zod's.
 */
export interface ConfigKey<Value> {
  /** @internal */
  build(): z.ZodMiniType<Value>;
  /** Never set: it carries the type. */
  value?: Value;
}

/** What a caller writes for a table of keys. Each keeps its comment, which editors show. */
export type Values<Table> = {
  [Name in keyof Table]: Table[Name] extends ConfigKey<infer Value> ? Exact<Value> : never;
};

/** zod types an optional key as `T | undefined`, which under `exactOptionalPropertyTypes` is another type. */
type Exact<Value> = Value extends object ? { [Name in keyof Value]: Exact<Exclude<Value[Name], undefined>> } : Value;

type Table = Record<string, ConfigKey<unknown>>;

/** @internal */
export function key<Value>(build: () => z.ZodMiniType<Value>): ConfigKey<Value> {
  return { build };
}

/**
 * An object that has all the keys of `required`, any of `optional` and no others. With `given`, the schema goes only
 * as far as that object needs.
 * @internal
 */
export function objectOf<Optional extends Table, Needed extends Table = Record<never, never>>(
  { optional, required }: { optional: Optional; required?: Needed },
  given: object = optional,
): z.ZodMiniType<Values<Needed> & Partial<Values<Optional>>> {
  const shape: Record<string, z.ZodMiniType> = {};
  for (const [name, { build }] of Object.entries(required ?? ({} as Table))) shape[name] = build();
  for (const [name, { build }] of Object.entries(optional)) if (name in given) shape[name] = z.optional(build());
  const schema: z.ZodMiniType = section(shape, Object.keys({ ...required, ...optional }));
  return schema as z.ZodMiniType<Values<Needed> & Partial<Values<Optional>>>;
}
