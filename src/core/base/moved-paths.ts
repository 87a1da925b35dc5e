import { isWithin } from "./names.js";
import { mapStrings } from "./objects.js";

/** A directory's old path and its new one. */
export interface Move {
  from: string;
  to: string;
}

/** A copy of JSON data in which each key and each text that is a path in the moved directory has followed it. */
export function withMovedPaths<Data>(data: Data, move: Move): Data {
  return mapStrings(data, (text) => movedPath(text, move)) as Data;
}

export function movedPath(path: string, { from, to }: Move): string {
  return isWithin(path, from) ? to + path.slice(from.length) : path;
}
