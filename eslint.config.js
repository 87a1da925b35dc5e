import js from "@eslint/js";
import globals from "globals";
import typescript from "typescript-eslint";
import { importRows } from "./scripts/lint/import-rows.mjs";

export default typescript.config(
  { ignores: ["dist", "build"] },
  js.configs.recommended,
  {
    languageOptions: { globals: globals.node },
    rules: {
      eqeqeq: "error",
      "prefer-const": "error",
      "max-lines": ["error", 250],
      // Text from a run is searched for control characters on purpose.
      "no-control-regex": "off",
      "no-unused-vars": ["error", { ignoreRestSiblings: true, argsIgnorePattern: "^_" }],
    },
  },
  {
    files: ["src/**/*.ts", "examples/**/*.ts"],
    extends: [typescript.configs.recommended],
    languageOptions: { parserOptions: { project: "tsconfig.check.json", tsconfigRootDir: import.meta.dirname } },
    plugins: { runcage: { rules: { "import-rows": importRows } } },
    rules: {
      "runcage/import-rows": "error",
      "@typescript-eslint/explicit-function-return-type": ["error", { allowExpressions: true }],
      // An interface gives an inferred type its name in editors and messages.
      "@typescript-eslint/no-empty-object-type": ["error", { allowInterfaces: "with-single-extends" }],
      "@typescript-eslint/no-floating-promises": "error",
      "@typescript-eslint/no-unused-vars": ["error", { ignoreRestSiblings: true, argsIgnorePattern: "^_" }],
    },
  },
);
