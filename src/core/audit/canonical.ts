import { sha256 } from "../base/digest.js";
import { encodeName } from "../base/names.js";

/** JSON without white space and with keys sorted by UTF-16 code unit, as in RFC 8785. */
export function canonicalJson(value: unknown): string {
  // `1e999` parses as Infinity, which JSON.stringify would pass off as a signed `null`.
  if (typeof value === "number") return String(value);
  if (typeof value !== "object" || value === null) return JSON.stringify(value);
  if (Array.isArray(value)) return `[${value.map(canonicalJson).join(",")}]`;
  const record = value as Record<string, unknown>;
  const keys = Object.keys(record).filter((key) => record[key] !== undefined);
  const members = keys.sort().map((key) => `${JSON.stringify(key)}:${canonicalJson(record[key])}`);
  return `{${members.join(",")}}`;
}

export function digestOf(data: string | Buffer): string {
  return `sha256:${sha256(data)}`;
}

/** No word can hold a zero byte, so two commands never give the same bytes. */
export function digestArguments(argv: string[]): string {
  return digestOf(encodeName(argv.map((word) => `${word}\0`).join("")));
}
