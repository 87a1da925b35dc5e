import { applyEdits, findNodeAtLocation, modify, parseTree, type Node } from "jsonc-parser";
import type { Key } from "./findings.js";

/** The text of a config with `value` in the list at `key`. Comments, line ends and the layout elsewhere stay. */
export function withListEntry(text: string, key: Key, value: string): string {
  const [, mark = "", body = ""] = /^(\ufeff*)(.*)$/s.exec(text) ?? [];
  const root = parseTree(body, [], { allowTrailingComma: true }) as Node;
  const list = findNodeAtLocation(root, key);
  if (list?.children?.some((entry) => entry.value === value)) return text;

  let depth = key.length;
  while (!findNodeAtLocation(root, key.slice(0, depth))) depth--;
  const parent = findNodeAtLocation(root, key.slice(0, depth)) as Node;
  const at = insertionIndex(body, parent);
  const indent = /^[ \t]+(?=")/m.exec(body)?.[0] ?? "  ";
  const formattingOptions = { insertSpaces: !indent.includes("\t"), tabSize: indent.length };
  const options = { formattingOptions, getInsertionIndex: () => at, isArrayInsertion: true };
  if (parent === list) return mark + applyEdits(body, modify(body, [...key, at], value, options));
  if (parent.type === "object") return mark + applyEdits(body, modify(body, key, [value], options));
  // A word such as `"network": "none"` gives way to the object that holds the list.
  const inner = key.slice(depth).reduceRight<unknown>((held, part) => ({ [part]: held }), [value]);
  return mark + applyEdits(body, modify(body, key.slice(0, depth), inner, options));
}

/** At the end, unless that would come between the last member and its comment. */
function insertionIndex(text: string, { children = [] }: Node): number {
  const last = children.at(-1);
  const isCommented = last && /^[ \t,]*\/[/*]/.test(text.slice(last.offset + last.length));
  return isCommented ? 0 : children.length;
}
