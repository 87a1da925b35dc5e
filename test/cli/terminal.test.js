import { spawn } from "node:child_process";
import { expect, onTestFinished, test } from "vitest";
import { CLI, SLOW } from "../support/cage.js";
import { cliHome } from "./support.js";

/** An interactive bash on a terminal of its own. */
function terminal() {
  const { project, env } = cliHome({ TERM: "dumb", HISTFILE: "/dev/null", CLI });
  const child = spawn("script", ["-qec", "bash --norc -i", "/dev/null"], { cwd: project, env, detached: true });
  onTestFinished(() => void child.kill("SIGKILL"));
  let screen = "";
  child.stdout.on("data", (chunk) => (screen += chunk));
  return {
    async type(keys, expected) {
      screen = "";
      child.stdin.write(keys);
      await expect.poll(() => screen, { timeout: SLOW ? 100_000 : 10_000 }).toMatch(expected);
    },
  };
}

test("Ctrl-C is the command's to handle, and one that dies of it gives 130", async () => {
  const { type } = terminal();
  await type(
    `"$CLI" run -- sh -c 'trap "echo got$?" INT; echo up$?; while ! read line; do :; done; exit 7'; echo end$?\n`,
    /up0/,
  );
  await type("\x03", /got0/);
  await type("line\n", /end7/);
  await type(`"$CLI" run -- sh -c 'echo up$?; exec sleep 20'; echo end$?\n`, /up0/);
  await type("\x03", /end130/);
});

test.each([
  ["Ctrl-Z", "", "\x1a"],
  ["a program that stops itself", "read line; kill -TSTP 0;", "go\n"],
])("%s suspends the job, and fg resumes it", async (_, before, keys) => {
  const { type } = terminal();
  await type(`"$CLI" run -- sh -c 'echo up$?; ${before} read line; echo "<$line>"'\n`, /up0/);
  await type(keys, /Stopped/);
  await type("fg\n", /read line/);
  await type("back\n", /<back>/);
  await type("echo end$?\n", /end0/);
});
