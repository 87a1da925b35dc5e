import { dirname, join, relative } from "node:path";
import { root } from "../common.mjs";

// A part of src/ imports itself and the rows above its own, never a neighbour in its row.
const ROWS = [
  // The trusted part: the cage holds if these are right.
  ["core/contract"],
  ["core/base"],
  ["core/installation", "core/fs"],
  ["core/secrets"],
  ["core/config"],
  ["core/helper"],
  ["core/state", "core/git"],
  ["core/policy"],
  ["core/enforce"],
  ["core/net", "core/audit"],
  ["core/run"],
  ["guard"],
  // The rest. Each folder in features/ is a part of its own, so that no feature imports another.
  ["features/*"],
  ["features/list"],
  ["agents"],
  ["cage"],
  ["inspect"],
  ["index", "sdks"],
  ["cli"],
];
// The command line is a client of the public API. It shares only the wording of paths, limits and positions, and file access.
const FOR_CLI = ["index", "core/contract", "core/base", "core/fs", "core/config"];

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
  if (from === "cli") return FOR_CLI.includes(to) ? undefined : `The CLI uses only ${FOR_CLI.join(", ")}.`;
  const isAbove = rowOf(to) >= 0 && rowOf(to) < rowOf(from);
  return isAbove ? undefined : `${from} may import only the rows above it, and ${to} is not one.`;
}

function rowOf(part) {
  const isFeature = part.startsWith("features/") && part !== "features/list";
  return ROWS.findIndex((row) => row.includes(isFeature ? "features/*" : part));
}

function partOf(path) {
  const [first, second] = relative(join(root, "src"), path).split(/[/]|\.[jt]s$/);
  return first === "core" || first === "features" ? `${first}/${second}` : first;
}
