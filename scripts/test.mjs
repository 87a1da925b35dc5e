// Builds, then runs each group of tests in the setting that it needs.
// usage: test.mjs [--no-build] [-t TITLE] [--reporter NAME] [--json FILE] [PATH...]
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { root, run } from "./common.mjs";
import { selectGroups } from "./test/groups.mjs";
import { stageForUser } from "./test/user.mjs";
import { runGroup } from "./test/vitest.mjs";

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    "no-build": { type: "boolean" },
    testNamePattern: { type: "string", short: "t" },
    reporter: { type: "string", default: "default" },
    json: { type: "string" },
  },
});

const groups = selectGroups(positionals);
if (groups.length === 0) {
  console.error(`No test file matches ${positionals.join(" or ")}.`);
  process.exit(1);
}
if (!values["no-build"] && !(await run(process.execPath, [join(root, "scripts/build.mjs"), "--no-types"])))
  process.exit(1);

const stage = stageForUser();
const results = [];
for (const group of groups) results.push(await runGroup(group, stage, values));
if (values.json) writeFileSync(values.json, JSON.stringify({ testResults: results.flatMap(({ files }) => files) }));

const [passed, failed, skipped] = ["passed", "failed", "skipped"].map((count) =>
  results.reduce((sum, result) => sum + result[count], 0),
);
// vitest counts the tests that a title filter leaves out as skipped.
const mustNotSkip = process.env.CI === "true" && !values.testNamePattern;
if (skipped > 0 && mustNotSkip) console.error("With CI=true, a skipped test fails the run.");
console.log(`${passed} passed, ${failed} failed, ${skipped} skipped`);
process.exitCode = failed > 0 || (skipped > 0 && mustNotSkip) ? 1 : 0;
