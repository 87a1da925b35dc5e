import { existsSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { RULES } from "../src/core/policy/rules.js";

const ROOT = join(import.meta.dirname, "..");
const read = (path) => readFileSync(join(ROOT, path), "utf8");
const filesIn = (directory, ending) =>
  readdirSync(join(ROOT, directory), { recursive: true })
    .filter((name) => name.endsWith(ending))
    .map((name) => join(directory, name));
const matches = (paths, pattern) => [
  ...new Set(paths.flatMap((path) => [...read(path).matchAll(pattern)].map(([, word]) => word))),
];

test("every error code, warning code and rule is on the codes page", () => {
  const errors = matches(["src/core/contract/errors.ts"], /\| "([A-Z_]+)"/g);
  const warnings = matches(filesIn("src", ".ts"), /(?:code: |[wW]arn(?:ing)?\(\s*|listing\()"([A-Z]+_[A-Z_]+)"/g);
  expect(Math.min(errors.length, warnings.length)).toBeGreaterThan(20);
  const page = read("docs/codes.md");
  expect([...errors, ...warnings, ...Object.keys(RULES)].filter((code) => !page.includes(`\`${code}\``))).toEqual([]);
});

test("every rule that the broker names is in the table of rules", () => {
  const named = matches(
    filesIn("native/broker", ".c"),
    /(?:deny|refuse|record_denial)\([^;]*, "([a-z]+-[a-z-]+)"[,)]/g,
  );
  expect(named).toContain("unix-socket");
  expect(named.filter((rule) => !Object.hasOwn(RULES, rule))).toEqual([]);
});

test("every link in the docs leads to a file, and to a heading that it has", () => {
  const anchorsOf = (path) =>
    matches([path], /^#+ (.*)$/gm).map((heading) =>
      heading
        .toLowerCase()
        .replace(/[^\w -]/g, "")
        .replaceAll(" ", "-"),
    );
  const broken = ["README.md", ...filesIn("docs", ".md")].flatMap((page) =>
    matches([page], /\]\((?!https?:)([^)\s]+)\)/g).flatMap((link) => {
      const [file, anchor] = link.split("#");
      const path = file ? join(dirname(page), file) : page;
      return existsSync(join(ROOT, path)) && (!anchor || anchorsOf(path).includes(anchor)) ? [] : `${page}: ${link}`;
    }),
  );
  expect(broken).toEqual([]);
});
