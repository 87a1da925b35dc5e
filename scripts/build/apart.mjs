// Each start reads the command's bundle whole, so a library that few runs need gets a file of its own. That file is
// CommonJS, which both bundles can load. It is not left to node_modules, which a run may be able to write.

/** For each library, the source of its file: what runcage imports of it. */
export const APART = {
  // Its version is pinned: later ones give styleText a list of styles, which Node 20.12 refuses.
  "@clack/prompts":
    'export { autocomplete, autocompleteMultiselect, confirm, isCancel, multiselect, select } from "@clack/prompts";',
  "@xmldom/xmldom": 'export { DOMParser, XMLSerializer } from "@xmldom/xmldom";',
  "ajv/dist/2020.js": 'export { Ajv2020 } from "ajv/dist/2020.js";',
  diff: 'export { diffArrays, structuredPatch } from "diff";',
  "dot-properties": 'export { parse, stringify } from "dot-properties";',
  execa: 'export { execa, execaSync } from "execa";',
  graphql:
    'export { Kind, parse, print, visit } from "graphql/language/index.mjs"; export { valueFromASTUntyped } from "graphql/utilities/valueFromASTUntyped.mjs";',
  ignore: 'module.exports = require("ignore");',
  "smol-toml": 'export { parse, stringify, TomlError } from "smol-toml";',
  yaml: 'export { parse, stringify, YAMLParseError } from "yaml";',
};

export function fileOf(library) {
  return `${library.split("/")[0].replace("@", "")}.cjs`;
}

/** An esbuild plugin that points each import of these libraries at its file. */
export const LEAVE_APART = {
  name: "leave-apart",
  setup({ onResolve }) {
    onResolve({ filter: /^[^.]/ }, ({ path }) =>
      Object.hasOwn(APART, path) ? { path: `../lib/${fileOf(path)}`, external: true } : undefined,
    );
  },
};
