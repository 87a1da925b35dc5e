import js from "@eslint/js";
import globals from "globals";
import typescript from "typescript-eslint";
import { importRows } from "./scripts/lint/import-rows.mjs";

const TWO_THINGS = [
  {
    selector: ":not(ExpressionStatement, ForStatement) > :matches(AssignmentExpression, UpdateExpression)",
    message: "Give the assignment a statement of its own.",
  },
  {
    selector: "MemberExpression > AwaitExpression > ImportExpression",
    message: "Load the module in a statement of its own.",
  },
  { selector: "ReturnStatement > UnaryExpression[operator='void']", message: "Make the call, and then return." },
];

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
      // One statement does one thing.
      "no-cond-assign": ["error", "always"],
      "no-multi-assign": "error",
      "no-return-assign": ["error", "always"],
      "no-sequences": ["error", { allowInParentheses: false }],
      "no-restricted-syntax": ["error", ...TWO_THINGS],
      "@typescript-eslint/explicit-function-return-type": ["error", { allowExpressions: true }],
      // An interface gives an inferred type its name in editors and messages.
      "@typescript-eslint/no-empty-object-type": ["error", { allowInterfaces: "with-single-extends" }],
      "@typescript-eslint/no-floating-promises": "error",
      "@typescript-eslint/no-unused-vars": ["error", { ignoreRestSiblings: true, argsIgnorePattern: "^_" }],
    },
  },
);
