import { isWithin } from "./names.js";

/** A directory's old path and its new one. */
export interface Move {
  from: string;
  to: string;
}

/** A copy of JSON data in which each key and each text that is a path in the moved directory has followed it. */
export function withMovedPaths<Data>(data: Data, move: Move): Data {
  if (typeof data === "string") return movedPath(data, move) as Data;
  if (Array.isArray(data)) return data.map((item: unknown) => withMovedPaths(item, move)) as Data;
  if (typeof data !== "object" || data === null) return data;
  const entries = Object.entries(data).map(([key, value]) => [movedPath(key, move), withMovedPaths(value, move)]);
  return Object.fromEntries(entries) as Data;
}

export function movedPath(path: string, { from, to }: Move): string {
  return isWithin(path, from) ? to + path.slice(from.length) : path;
}
