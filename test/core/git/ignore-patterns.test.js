import { expect, test } from "vitest";
import { namesDirectory } from "../../../src/core/git/ignore-patterns.js";

test.each(["secrets", "\ufeffSecrets/\r", "*secret*", "secre[st]s/*", "/app/secrets/**", "a*/secrets", "**/secrets/"])(
  "%j names the directory app/secrets",
  (pattern) => expect(namesDirectory(`${pattern}\n!secrets\n`, "app/secrets")).toBe(true),
);

test.each([
  "*",
  "app/",
  "app/*",
  "**",
  "/secrets",
  "lib*/secrets",
  "secrets/*.py",
  "# secrets",
  "!secrets",
  "/",
  "[z-a]",
])("%j does not name the directory app/secrets", (pattern) =>
  expect(namesDirectory(pattern, "app/secrets")).toBe(false),
);

test("a pattern with too many wildcards to try is taken to match", () => {
  expect(namesDirectory("**/a/**/a/**/b/secrets", `${"a/".repeat(100)}secrets`), "it was tried").toBe(true);
});
