import { cpSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { packageRoot } from "../../src/core/installation.js";
import { profileProblems, profileSchemas } from "../../src/inspect/profiles.js";
import { cliHome } from "../cli/support.js";

test("every JSON file under profiles/ has a schema, and fits it", async () => {
  const files = readdirSync(join(packageRoot, "profiles"), { recursive: true }).filter((name) =>
    name.endsWith(".json"),
  );
  const described = Object.keys(await profileSchemas()).map((name) => `${name}.json`);
  expect(files.sort()).toEqual(described.sort());
  expect(await profileProblems()).toEqual([]);
});

test.each([
  ["a misspelt key", "closed-places", ['"paths"', '"path"'], /home\[0\]\.path is not a setting. Did you mean "paths"/],
  ["a value that no config could give", "defaults", ['"auto"', '"maybe"'], /project\.scope\.value must be one of/],
  ["a URL for a host", "agents/codex", ['"host": "', '"host": "https://'], /hosts\[0\]\.host must be an entry/],
  ["broken JSON", "startup", ["{", ""], /missing or damaged/],
])("check names the installation's file that has %s", async (_, name, edit, cause) => {
  const { root, launch } = cliHome();
  const copy = join(root, "installation");
  for (const part of ["dist", "profiles", "package.json"]) {
    cpSync(join(packageRoot, part), join(copy, part), { recursive: true });
  }
  const file = join(copy, "profiles", `${name}.json`);
  writeFileSync(file, readFileSync(file, "utf8").replace(...edit));
  const result = await launch(process.execPath, [join(copy, "dist/cli/runcage.cjs"), "check", "--json"]);
  const messages = result.json().problems.map(({ code, message }) => `${code} ${message}`);
  expect(messages.join("\n")).toMatch(cause);
  expect([result.status, messages[0]]).toEqual([1, expect.stringContaining(`PROFILE_BUILD_FAILED ${file}`)]);
});
