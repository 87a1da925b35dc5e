import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { run } from "../common.mjs";

/** Runs one group's files. Resolves to its counts, and to vitest's JSON result for each file. */
export async function runGroup(group, stage, { reporter, testNamePattern }) {
  if (group.unavailable) {
    console.warn(`SKIPPED, because ${group.unavailable}: ${group.files.join(", ")}`);
    return { passed: 0, failed: 0, skipped: group.files.length, files: [] };
  }
  const resultFile = join(stage.home, `${group.name}.json`);
  const [program, ...args] = [
    ...group.prefix,
    stage.node,
    join(stage.checkout, "node_modules/vitest/vitest.mjs"),
    "run",
    // The default loader writes a file into node_modules.
    "--configLoader=native",
    `--reporter=${reporter}`,
    "--reporter=json",
    `--outputFile.json=${resultFile}`,
    ...(testNamePattern ? [`--testNamePattern=${testNamePattern}`] : []),
    ...group.files,
  ];
  const env = { ...process.env, ...(group.asRoot ? {} : stage.userEnv), ...group.env, RUNCAGE_TEST_GROUP: group.name };
  const succeeded = await run(program, args, { cwd: stage.checkout, env });
  if (!existsSync(resultFile)) return { passed: 0, failed: 1, skipped: 0, files: [] };
  const result = JSON.parse(readFileSync(resultFile, "utf8"));
  return {
    passed: result.numPassedTests,
    // A file that does not load, or an unhandled rejection, fails the run without failing a test.
    failed: Math.max(result.numFailedTests, succeeded ? 0 : 1),
    skipped: result.numPendingTests + result.numTodoTests,
    files: result.testResults,
  };
}
