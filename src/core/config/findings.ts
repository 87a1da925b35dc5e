import type { ErrorCode, Problem, Warning } from "../contract/errors.js";

export type Key = (string | number)[];

/** More are counted, not shown. */
export const MOST_PROBLEMS = 100;

/** Collects what is wrong with a config. Each message continues a sentence that starts with the key. */
export class Findings {
  readonly problems: Problem[] = [];
  readonly warnings: Warning[] = [];

  /** `isFromFile` tells values that a person typed in a file, where nothing may be left to a convention. */
  constructor(readonly isFromFile: (key: Key) => boolean = () => false) {}

  refuse(key: Key, message: string, code: ErrorCode = "CONFIG_INVALID"): undefined {
    this.problems.push({ code, message: `${keyName(key)} ${message}`, key });
  }

  warn(key: Key, message: string, code = "NO_EFFECT"): void {
    this.warnings.push({ code, message: `${keyName(key)} ${message}`, key });
  }
}

/** The first of a long list, and then how many are left out. */
export function abridged<Item extends Warning>(items: Item[], noun: string): Item[] {
  const next = items[MOST_PROBLEMS];
  if (!next) return items;
  const message = `${items.length - MOST_PROBLEMS} more ${noun} are not shown. Mend these first.`;
  return [...items.slice(0, MOST_PROBLEMS), { code: next.code, message } as Item];
}

export function keyName(key: Key): string {
  if (key.length === 0) return "The config";
  const parts = key.map((part) =>
    typeof part === "string" && /^[\w$-]{1,60}$/.test(part) ? `.${part}` : `[${shown(part)}]`,
  );
  return parts.join("").replace(/^\./, "");
}

/** A value as a message quotes it. */
export function shown(value: unknown): string {
  if (Array.isArray(value)) return "a list";
  if (typeof value === "string") return JSON.stringify(value.length > 200 ? `${value.slice(0, 200)}...` : value);
  if (typeof value === "function") return "a function";
  return typeof value === "object" && value !== null ? "an object" : String(value);
}

export function valueAt(root: unknown, key: Key): unknown {
  return key.reduce<unknown>((value, part) => (value as Record<string, unknown> | null | undefined)?.[part], root);
}
