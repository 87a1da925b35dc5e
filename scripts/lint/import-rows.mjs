import { dirname, join, relative } from "node:path";
import { root } from "../common.mjs";

// A part of src/ imports itself and the rows above its own, never a neighbour in its row.
const ROWS = [
  ["contract"],
  ["config"],
  ["kernel"],
  ["policy"],
  ["run", "net", "evidence"],
  ["agents"],
  ["cage"],
  ["operator"],
  ["index"],
  ["cli"],
];

/** An ESLint rule. Unlike `no-restricted-imports`, it resolves paths and sees `import()`. */
export const importRows = {
  meta: { type: "problem", schema: [] },
  create(context) {
    const check = ({ source }) => {
      if (typeof source?.value !== "string" || !source.value.startsWith(".")) return;
      const message = fault(partOf(context.filename), partOf(join(dirname(context.filename), source.value)));
      if (message) context.report({ node: source, message });
    };
    return { "ImportDeclaration, ImportExpression, ExportNamedDeclaration, ExportAllDeclaration": check };
  },
};

function fault(from, to) {
  if (from === to) return undefined;
  if (from === "cli") return to === "index" ? undefined : "The CLI uses only the public API, src/index.ts.";
  const [fromRow, toRow] = [from, to].map((part) => ROWS.findIndex((row) => row.includes(part)));
  return toRow >= 0 && toRow < fromRow ? undefined : `${from} may import only the rows above it, and ${to} is not one.`;
}

function partOf(path) {
  return relative(join(root, "src"), path).split(/[/]|\.[jt]s$/)[0];
}
