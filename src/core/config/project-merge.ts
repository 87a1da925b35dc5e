import type { CageConfig, ProjectConfig } from "../contract/config.js";
import type { Key } from "./findings.js";
import { isFromFile, SOURCE, sourceOf, type ConfigSource } from "./source.js";

type Section = Record<string, unknown>;
/** A value of the merged config, and where it was written. */
type Move = [to: Key, from: Key];

/** Lays the entry `name` of `projects` over a config: lists append, objects merge, and any other value replaces. */
export function mergeEntry(config: CageConfig, name: string, entry: ProjectConfig): CageConfig {
  const source = sourceOf(config);
  const moves: Move[] = [];

  const merge = (base: unknown, over: unknown, key: Key): unknown => {
    const from = ["projects", name, ...key];
    if (over === undefined) return base;
    // `git` is one repository, or a list of them.
    const isList = (Array.isArray(base) && Array.isArray(over)) || (key.join() === "git" && base !== undefined);
    if (isList) {
      const [before, after] = [[base].flat(), [over].flat()];
      after.forEach((_, at) => moves.push([[...key, before.length + at], Array.isArray(over) ? [...from, at] : from]));
      return [...before, ...after];
    }
    if (isSection(base) && isSection(over)) {
      const merged = Object.entries(over).map(([part, value]) => [part, merge(base[part], value, [...key, part])]);
      return { ...base, ...Object.fromEntries(merged) };
    }
    // What a program has changed in a loaded config counts like a flag.
    if (source && base !== undefined && !isFromFile(config, key)) return base;
    moves.push([key, from]);
    return structuredClone(over);
  };

  const merged = merge(config, entry, []) as CageConfig;
  return source ? ({ ...merged, [SOURCE]: moved(source, moves) } as CageConfig) : merged;
}

export function isSection(value: unknown): value is Section {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/** So that a problem with a merged value points into the entry. */
function moved(source: ConfigSource, moves: Move[]): ConfigSource {
  return {
    ...source,
    keyInFile(key) {
      const [to, from] = moves.find(([start]) => start.every((part, at) => part === key[at])) ?? [];
      return to && from ? [...from, ...key.slice(to.length)] : (source.keyInFile?.(key) ?? key);
    },
  };
}
