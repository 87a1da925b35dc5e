// The formats that have one setting on a line.
import { branchAt, isTree, newTree, unquoted, type Format, type Tree, type Value } from "./tree.js";

/** `name=value`. npm reads no setting under a section. */
export const NPMRC: Format = {
  parse(text) {
    const tree = newTree();
    for (const line of text.split("\n").map((each) => each.trim())) {
      if (line.startsWith("[")) break;
      const [, name, value = "true"] = /^([^;#=][^=]*)(?:=\s*("[^"]*"|'[^']*'|[^;#]*))?/.exec(line) ?? [];
      if (name) tree[unquoted(name.trim())] = unquoted(value.trim());
    }
    return tree;
  },
  print: (tree) => linesOf(tree, (name, value) => `${name}=${value}`),
  appendable: true,
};

/** Yarn 1's `name value`, either of which may be quoted. */
export const YARNRC: Format = {
  parse(text) {
    const tree = newTree();
    for (const line of text.split("\n")) {
      const [, name, value] = /^("[^"]*"|[^\s#":][^\s"]*?):?\s+("[^"]*"|\S+)/.exec(line) ?? [];
      if (name && value) tree[unquoted(name)] = unquoted(value);
    }
    return tree;
  },
  print: (tree) => linesOf(tree, (name, value) => `"${name}" ${/^(?:true|false)$/.test(value) ? value : `"${value}"`}`),
  appendable: true,
};

/** Python's, in which a line that is indented further goes on with the value above it. */
export const INI: Format = {
  parse(text) {
    const tree = newTree();
    let section = tree;
    let last: { name: string; indent: number } | undefined;
    for (const line of text.split("\n")) {
      const [content, indent] = [line.trim(), line.search(/\S/)];
      if (/^(?:$|[#;])/.test(content)) continue;
      const header = /^\[(.+)\]/.exec(content)?.[1];
      if (last && indent > last.indent) {
        section[last.name] = `${section[last.name] as string}\n${content}`;
      } else if (header) {
        [section, last] = [branchAt(tree, [header]), undefined];
      } else {
        const [, name, value] = /^([^=:]+)[=:](.*)$/.exec(content) ?? [];
        if (name === undefined || value === undefined) throw new SyntaxError("a line is no setting");
        last = { name: name.trim(), indent };
        section[last.name] = value.trim();
      }
    }
    return tree;
  },
  print: (tree) =>
    Object.entries(tree)
      .map(([header, section]) => `[${header}]\n${isTree(section) ? linesOf(section, iniLine) : ""}`)
      .join(""),
  appendable: false,
};

/** As much of YAML as Yarn writes: nested blocks of names, and lists of texts. */
export const YAML: Format = {
  parse(text) {
    const tree = newTree();
    const open: { name: string; indent: number }[] = [];
    for (const line of text.split("\n").map((each) => each.replace(/(?:^|\s)#.*/, "").trimEnd())) {
      const [content, indent] = [line.trim(), line.search(/\S/)];
      if (content === "" || content === "---") continue;
      const isItem = content.startsWith("- ");
      // A list may stand at the depth of its name.
      while ((open.at(-1)?.indent ?? -1) >= indent + (isItem ? 1 : 0)) open.pop();
      const names = open.map(({ name }) => name);
      if (isItem) addItem(tree, names, unquoted(content.slice(2).trim()));
      else if (!isInList(tree, names)) open.push({ name: addPair(branchAt(tree, names), content), indent });
    }
    return tree;
  },
  print: (tree) => yamlOf(tree, ""),
  appendable: false,
};

function linesOf(tree: Tree, line: (name: string, value: string) => string): string {
  return Object.entries(tree)
    .map(([name, value]) => `${line(name, value as string)}\n`)
    .join("");
}

function iniLine(name: string, value: string): string {
  return `${name} = ${value.replaceAll("\n", "\n    ")}`;
}

function isInList(tree: Tree, names: string[]): boolean {
  let value: Value | undefined = tree;
  for (const name of names) value = isTree(value) ? value[name] : value;
  return Array.isArray(value);
}

function addItem(tree: Tree, names: string[], item: string): void {
  const name = names.at(-1);
  if (name === undefined || isInList(tree, names.slice(0, -1))) return;
  const list = (branchAt(tree, names.slice(0, -1))[name] ??= []);
  if (Array.isArray(list)) list.push(item);
}

function addPair(branch: Tree, content: string): string {
  const [, name, value = ""] = /^("[^"]*"|'[^']*'|[^\s"'{[][^\s]*?):(?:\s+(.*))?$/.exec(content) ?? [];
  if (name === undefined || /^(?:\{\s*[^\s}]|[&*|>!])/.test(value))
    throw new SyntaxError("it uses more than plain blocks");
  const items = /^\[(.*)\]$/.exec(value)?.[1]?.split(",");
  if (value) branch[unquoted(name)] = items?.flatMap((item) => unquoted(item.trim()) || []) ?? unquoted(value);
  return unquoted(name);
}

function yamlOf(tree: Tree, indent: string): string {
  return Object.entries(tree)
    .map(([name, value]) => {
      const start = `${indent}${JSON.stringify(name)}:`;
      return isTree(value) ? `${start}\n${yamlOf(value, `${indent}  `)}` : `${start} ${JSON.stringify(value)}\n`;
    })
    .join("");
}
