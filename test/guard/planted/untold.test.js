import { execFileSync, spawnSync } from "node:child_process";
import { join } from "node:path";
import { expect, test } from "vitest";
import { CLI } from "../../support/cage.js";
import { killedAfter, project, warned } from "../support.js";

const PLANT = "mkdir src/.vscode; echo {} >src/.vscode/tasks.json";
/** Starts a command on a terminal, closes that once the command has printed "done", and waits for it. */
const HANG_UP = `
import os, pty, sys
pid, terminal = pty.fork()
if pid == 0: os.execv(sys.argv[1], sys.argv[1:])
seen = b""
while b"done" not in seen: seen += os.read(terminal, 1024)
os.close(terminal)
os.waitpid(pid, 0)`;

async function expectToldOnce(place, ...texts) {
  const told = warned(await place.inside("true"), "PLANTED_EARLIER") ?? "nothing";
  for (const text of texts) expect(told, "what the next start tells").toContain(text);
  expect(warned(await place.inside("true"), "PLANTED_EARLIER")).toBeUndefined();
  return told;
}

test("what a killed run planted is found and told at the next start", async () => {
  const place = await project("echo : >services/.envrc");
  await killedAfter(place, `${PLANT}; mkdir .git/rebase-merge; echo exec x >.git/rebase-merge/git-rebase-todo`);
  const told = await expectToldOnce(place, "src/.vscode/tasks.json", "git-rebase-todo");
  expect(told).not.toContain(".envrc");
});

test("a killed run that planted nothing is not spoken of", async () => {
  const place = await project();
  await killedAfter(place, "echo more >>README");
  expect(warned(await place.inside("true"), "PLANTED_EARLIER")).toBeUndefined();
});

test("findings that went to a closed terminal are told at the next start", async () => {
  const place = await project();
  // A program of the user's, which prints nothing itself.
  const program = `import { createCage } from ${JSON.stringify(join(CLI, "../../lib/index.js"))};
    const cage = await createCage();
    process.on("SIGHUP", () => cage.close());
    const live = await cage.spawn(["sh", "-c", "${PLANT}; echo done; sleep 60"], { stdio: "inherit" });
    await live.result;
    await cage.close();`;
  const run = [process.execPath, "--input-type=module", "-e", program];
  execFileSync("python3", ["-c", HANG_UP, ...run], { cwd: place.project, env: place.env });
  await expectToldOnce(place, "src/.vscode/tasks.json");
});

test("findings that went to a closed pipe are printed before the next command starts", async () => {
  const { project: cwd, env } = await project();
  const shell = (script) => spawnSync("sh", ["-c", script, process.execPath, CLI], { cwd, env, encoding: "utf8" });
  shell(`"$0" "$1" run -- sh -c '${PLANT}' 2>&1 | true`);
  expect(shell('"$0" "$1" run -- echo started 2>&1').stdout).toMatch(/tasks\.json.*started\n/s);
});

test("findings that a report has handed over are not told again", async () => {
  const place = await project();
  expect((await place.inside(PLANT)).planted).toHaveLength(1);
  expect(warned(await place.inside("true"), "PLANTED_EARLIER")).toBeUndefined();
});
