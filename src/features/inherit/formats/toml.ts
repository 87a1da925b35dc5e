import { branchAt, isTree, newTree, type Format, type Tree, type Value } from "./tree.js";

/** A comment, each of the four kinds of string, a bare word, or one other character. */
const TOKEN = /#.*|"""(?:[^\\]|\\[^])*?"{3,5}|'''[^]*?'{3,5}|"(?:[^"\\\n]|\\.)*"|'[^'\n]*'|[\w+:-]+|\S/g;

export const TOML: Format = {
  parse(text) {
    // In reverse, so that the next one is at the end.
    const tokens = (text.match(TOKEN) ?? []).filter((token) => !token.startsWith("#")).reverse();
    const tree = newTree();
    let table = tree;
    while (tokens.length > 0) {
      if (skip(tokens, "[")) table = readHeader(tokens, tree);
      else readPair(tokens, table);
    }
    return tree;
  },
  print: (tree) => pairsOf(tree).join("\n").concat("\n"),
  appendable: false,
};

function readHeader(tokens: string[], tree: Tree): Tree {
  const isList = skip(tokens, "[");
  const names = readKey(tokens);
  expect(tokens, "]");
  if (isList) {
    expect(tokens, "]");
    const list = (branchAt(tree, names.slice(0, -1))[names.at(-1) as string] ??= []);
    if (Array.isArray(list)) list.push(newTree());
  }
  return branchAt(tree, names);
}

function readPair(tokens: string[], table: Tree): void {
  const names = readKey(tokens);
  expect(tokens, "=");
  branchAt(table, names.slice(0, -1))[names.at(-1) as string] = readValue(tokens);
}

function readKey(tokens: string[]): string[] {
  const names = [readText(tokens)];
  while (skip(tokens, ".")) names.push(readText(tokens));
  return names;
}

function readValue(tokens: string[]): Value {
  if (skip(tokens, "[")) {
    const list: Value[] = [];
    for (; !skip(tokens, "]"); skip(tokens, ",")) list.push(readValue(tokens));
    return list;
  }
  if (skip(tokens, "{")) {
    const table = newTree();
    for (; !skip(tokens, "}"); skip(tokens, ",")) readPair(tokens, table);
    return table;
  }
  if (skip(tokens, "true")) return true;
  // The parts of a fraction are read like those of a key.
  return skip(tokens, "false") ? false : readKey(tokens).join(".");
}

function readText(tokens: string[]): string {
  const token = tokens.pop() ?? "";
  if (/^[\w+:-]+$/.test(token)) return token;
  const [, quote, content] = /^("""|'''|"|')\n?(.*)\1$/s.exec(token) ?? [];
  if (content === undefined) throw new SyntaxError("it is not valid TOML");
  // No name or address needs another escape.
  return quote?.startsWith('"') ? content.replace(/\\(["\\])/g, "$1") : content;
}

function skip(tokens: string[], token: string): boolean {
  return tokens.at(-1) === token && tokens.pop() !== undefined;
}

function expect(tokens: string[], token: string): void {
  if (!skip(tokens, token)) throw new SyntaxError("it is not valid TOML");
}

function pairsOf(tree: Tree): string[] {
  return Object.entries(tree).map(([name, value]) => `${JSON.stringify(name)} = ${inline(value)}`);
}

function inline(value: Value): string {
  if (Array.isArray(value)) return `[${value.map(inline).join(", ")}]`;
  return isTree(value) ? `{ ${pairsOf(value).join(", ")} }` : JSON.stringify(value);
}
