import { isUtf8 } from "node:buffer";
import { findNodeAtLocation, getNodeValue, type Node, parseTree, printParseErrorCode, visit } from "jsonc-parser";
import type { CageConfig } from "../contract/config.js";
import { CageError, type Problem } from "../contract/errors.js";
import { type Key, keyName, MOST_PROBLEMS, shown } from "./findings.js";
import { type ConfigSource, type Position, SOURCE } from "./source.js";

const DEEPEST = 16;
const OPTIONS = { allowTrailingComma: true, allowEmptyContent: true };

const SYNTAX: Record<string, string> = {
  InvalidSymbol: "this is not JSON. Put keys and text in straight double quotes, and start comments with //",
  InvalidNumberFormat: "this number is malformed. Write digits, or put it in double quotes",
  PropertyNameExpected: "a key is missing. Write one in double quotes, or remove the extra comma",
  ValueExpected: "a value is missing. Add one, or remove the extra comma",
  ColonExpected: "a colon is missing after the key. Add one",
  CommaExpected: "a comma is missing before this. Add one",
  CloseBraceExpected: "an object is not closed. Add }",
  CloseBracketExpected: "a list is not closed. Add ]",
  EndOfFileExpected: "there is more after the config's end. Keep everything in one { }",
  UnexpectedEndOfComment: "this comment is not closed. Add */",
  UnexpectedEndOfString: "this string is not closed. Add a double quote on the same line",
  InvalidEscapeCharacter: "this string has a stray backslash. Use / in paths, and \\\\ for a backslash",
};

/** Parses JSON with comments and trailing commas. `file` is where the bytes came from. */
export function parseConfig(bytes: Buffer, file: string): CageConfig {
  const text = bytes.toString().replace(/^\ufeff+/, "");
  const problemAt = (offset: number, message: string): Problem => ({
    code: "CONFIG_INVALID",
    message,
    position: positionAt(text, offset, file),
  });
  const stop = (offset: number, cause: string): never => {
    const problem = problemAt(offset, `The config cannot be read: ${cause}.`);
    const place = `${file}:${problem.position?.line}:${problem.position?.column}`;
    throw new CageError("CONFIG_INVALID", `${place}: ${problem.message}`, { problems: [problem] });
  };
  if (isWide(bytes)) stop(0, "it is UTF-16 or UTF-32. Save it as UTF-8");
  checkSyntax(text, isUtf8(bytes), stop);
  const root = parseTree(text, [], OPTIONS) ?? stop(0, "it is empty. Write {} for the defaults");
  if (root.type !== "object") stop(root.offset, `it must be an object in { }, not ${shown(getNodeValue(root))}`);
  const source: ConfigSource = {
    file,
    content: getNodeValue(root),
    problems: duplicates(root, [])
      .slice(0, MOST_PROBLEMS)
      .map(({ key, offset }) => ({
        ...problemAt(offset, `${keyName(key)} is a duplicate key, and would hide the first. Merge the two.`),
        key,
      })),
    positionOf: (key) => positionAt(text, offsetOf(root, key), file),
  };
  return { ...(structuredClone(source.content) as CageConfig), [SOURCE]: source } as CageConfig;
}

/** With a byte order mark, or with the NUL that ASCII has beside it in those encodings. */
function isWide(bytes: Buffer): boolean {
  return ["fffe", "feff"].includes(bytes.toString("hex", 0, 2)) || bytes.subarray(0, 2).includes(0);
}

/** Stops at the first fault, since the rest follow from it, and before the parser's recursion can overflow. */
function checkSyntax(text: string, validUtf8: boolean, stop: (offset: number, cause: string) => never): void {
  let depth = 0;
  const enter = (offset: number): void => {
    depth++;
    if (depth > DEEPEST) stop(offset, `it is nested more than ${DEEPEST} deep. No setting has more than 6 levels`);
  };
  const leave = (): void => {
    depth--;
  };
  // A Latin-1 comment does no harm, but a damaged path would protect nothing.
  const onText = (value: unknown, offset: number): void => {
    if (!validUtf8 && String(value).includes("\ufffd")) stop(offset, "this string is not UTF-8. Save it as UTF-8");
  };
  const visitor = { onObjectBegin: enter, onArrayBegin: enter, onObjectEnd: leave, onArrayEnd: leave };
  visit(
    text,
    {
      ...visitor,
      onLiteralValue: onText,
      onError: (code, offset) =>
        stop(offset, SYNTAX[printParseErrorCode(code)] ?? "this value is malformed. Type it again as plain JSON"),
    },
    OPTIONS,
  );
}

function duplicates(node: Node, path: Key): { key: Key; offset: number }[] {
  const children = node.children ?? [];
  if (node.type === "array") return children.flatMap((child, at) => duplicates(child, [...path, at]));
  const seen = new Set<string>();
  return children.flatMap(({ children: [name, value] = [], offset }) => {
    const key = [...path, String(name?.value)];
    const repeated = seen.has(String(name?.value)) ? [{ key, offset }] : [];
    seen.add(String(name?.value));
    return value ? [...repeated, ...duplicates(value, key)] : repeated;
  });
}

/** Where a key or a list entry starts; for one that is missing, where its parent does. */
function offsetOf(root: Node, key: Key): number {
  const node = key.length > 0 ? findNodeAtLocation(root, [...key]) : root;
  if (!node) return offsetOf(root, key.slice(0, -1));
  return node.parent?.type === "property" ? node.parent.offset : node.offset;
}

function positionAt(text: string, offset: number, file: string): Position {
  const lines = text.slice(0, offset).split(/\r\n|\r|\n/);
  return { file, line: lines.length, column: (lines.at(-1)?.length ?? 0) + 1 };
}
