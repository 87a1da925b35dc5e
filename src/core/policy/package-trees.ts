import { isBelow } from "../base/paths.js";
import { namesMeaning } from "./data.js";
import type { Site } from "./site.js";

/** The outermost dependency tree, such as `node_modules` or `.venv`, that is the path or holds it, within a writable tree. */
export function packageTreeAround({ data, lastingTrees }: Site, path: string): string | undefined {
  const tree = lastingTrees.find((each) => isBelow(path, each));
  if (tree === undefined) return undefined;
  const skipped = namesMeaning(data, "skipped");
  const names = path.slice(tree.length + 1).split("/");
  const at = names.findIndex((name) => skipped.includes(name));
  return at < 0 ? undefined : [tree, ...names.slice(0, at + 1)].join("/");
}
