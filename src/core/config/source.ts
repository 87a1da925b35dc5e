import type { Problem } from "../contract/errors.js";
import { type Key, valueAt } from "./findings.js";

export type Position = NonNullable<Problem["position"]>;

/** What a loaded config remembers of its file. */
export interface ConfigSource {
  /** A real path. */
  file: string;
  /** The file's content, whatever the caller has changed since. */
  content: unknown;
  /** Faults that leave the rest readable. */
  problems: Problem[];
  positionOf(key: Key): Position | undefined;
  /** Where a value was written, once an entry of `projects` has been laid over the config. */
  keyInFile?(key: Key): Key;
}

/** An enumerable symbol survives `{ ...config }`, and no file can hold one. */
export const SOURCE: unique symbol = Symbol.for("runcage.configSource");

export function sourceOf(config: unknown): ConfigSource | undefined {
  return (config as { [SOURCE]?: ConfigSource } | null | undefined)?.[SOURCE];
}

/** Whether the value at `key` is still the one that the file gave. */
export function isFromFile(config: unknown, key: Key): boolean {
  const source = sourceOf(config);
  if (!source) return false;
  const [written, now] = [valueAt(source.content, source.keyInFile?.(key) ?? key), valueAt(config, key)];
  return written === now || (typeof written === "object" && typeof now === "object");
}

/** Adds the place in the config's file, if that is where the setting at fault comes from. */
export function withPosition<Item extends { key?: Key; position?: Position }>(config: unknown, item: Item): Item {
  if (item.position || !item.key || !isFromFile(config, item.key)) return item;
  const source = sourceOf(config);
  const position = source?.positionOf(source.keyInFile?.(item.key) ?? item.key);
  return position ? { ...item, position } : item;
}
