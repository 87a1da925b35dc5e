import { dirname, join, relative } from "node:path";
import { root } from "../common.mjs";

// A part of src/ imports itself and the rows above its own, never a neighbour in its row.
const ROWS = [
  ["base"],
  ["config"],
  ["helper"],
  ["policy"],
  ["enforce"],
  ["net", "audit", "changes"],
  ["checkouts"],
  ["run"],
  ["agents"],
  ["cage"],
  ["inspect"],
  ["index", "sdks"],
  ["cli"],
];
// The command line is a client of the public API. It shares only the wording of paths, limits and positions.
const FOR_CLI = ["index", "base", "config"];

/** An ESLint rule. Unlike `no-restricted-imports`, it resolves paths and sees `import()`. */
export const importRows = {
  meta: { type: "problem", schema: [] },
  create(context) {
    const check = ({ source, exportKind }) => {
      if (typeof source?.value !== "string" || !source.value.startsWith(".")) return;
      // The public types of a config are inferred from its schema.
      if (exportKind === "type" && source.value === "../config/schema.js") return;
      const message = fault(partOf(context.filename), partOf(join(dirname(context.filename), source.value)));
      if (message) context.report({ node: source, message });
    };
    return { "ImportDeclaration, ImportExpression, ExportNamedDeclaration, ExportAllDeclaration": check };
  },
};

function fault(from, to) {
  if (from === to) return undefined;
  if (from === "cli") return FOR_CLI.includes(to) ? undefined : "The CLI uses only src/index.ts, base/ and config/.";
  const [fromRow, toRow] = [from, to].map((part) => ROWS.findIndex((row) => row.includes(part)));
  return toRow >= 0 && toRow < fromRow ? undefined : `${from} may import only the rows above it, and ${to} is not one.`;
}

function partOf(path) {
  const [part] = relative(join(root, "src"), path).split(/[/]|\.[jt]s$/);
  // The public types and the errors name each other.
  return part === "contract" ? "base" : part;
}
