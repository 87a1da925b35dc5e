/** Settings of any format. A number or a date is kept as its text. */
export interface Tree {
  [name: string]: Value;
}

export type Value = string | boolean | Tree | Value[];

/** Reads and writes one syntax. `parse` throws a `SyntaxError`, which never quotes the text, for what it cannot follow. */
export interface Format {
  parse(text: string): Tree;
  print(tree: Tree): string;
  /** Whether text can be added to a file of this format, and then overrides what stands above it. */
  appendable: boolean;
}

/** Without a prototype, so that no name in a file means anything special. */
export function newTree(): Tree {
  return Object.create(null) as Tree;
}

export function isTree(value: Value | undefined): value is Tree {
  return typeof value === "object" && !Array.isArray(value);
}

/** The tree at `names`, made if it is missing. Of a list of trees, the last. */
export function branchAt(tree: Tree, names: string[]): Tree {
  let branch = tree;
  for (const name of names) {
    const value = (branch[name] ??= newTree());
    const last = Array.isArray(value) ? value.at(-1) : value;
    if (!isTree(last)) throw new SyntaxError("a name is used twice");
    branch = last;
  }
  return branch;
}

/** The later tree wins. */
export function merged(lower: Tree, higher: Tree): Tree {
  const all = Object.assign(newTree(), lower);
  for (const [name, value] of Object.entries(higher)) {
    const old = all[name];
    all[name] = isTree(old) && isTree(value) ? merged(old, value) : value;
  }
  return all;
}

/** Only the settings whose dotted key `wants` accepts, each text as `convert` gives it. Undefined if none is left. */
export function picked(
  tree: Tree,
  wants: (key: string) => boolean,
  convert: (text: string, key: string) => string,
): Tree | undefined {
  const pick = (value: Value, key: string): Value | undefined => {
    if (typeof value === "boolean") return wants(key) ? value : undefined;
    if (typeof value === "string") return wants(key) ? convert(value, key) : undefined;
    if (Array.isArray(value)) {
      const items = value.flatMap((item) => pick(item, key) ?? []);
      return items.length > 0 ? items : undefined;
    }
    const kept = newTree();
    for (const [name, child] of Object.entries(value)) {
      const part = pick(child, key ? `${key}.${name}` : name);
      if (part !== undefined) kept[name] = part;
    }
    return Object.keys(kept).length > 0 ? kept : undefined;
  };
  return pick(tree, "") as Tree | undefined;
}

export function unquoted(text: string): string {
  return /^(["']).*\1$/s.test(text) ? text.slice(1, -1) : text;
}
