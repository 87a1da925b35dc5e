import { execa } from "execa";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { setUp } from "../support/cage.js";
import { makeHome, SECRET, writeFiles } from "../support/home.js";

const LIBRARY = join(import.meta.dirname, "../../dist/lib/index.js");
const KEEPER = "read -r _ _ _ keeper _ < /proc/$PPID/stat; echo $keeper";

function waitingHelpers() {
  const children = readFileSync(`/proc/self/task/${process.pid}/children`, "utf8").split(" ").filter(Boolean);
  return children.filter((pid) => readFileSync(`/proc/${pid}/comm`, "utf8") === "runcage-helper\n");
}

async function warmCage() {
  const place = await setUp();
  await place.sh("true");
  expect(waitingHelpers()).toEqual([]);
  await place.sh("true");
  return place;
}

test("a warm cage has the next run's helper ready, which sees the disk as it is by then", async () => {
  const { sh, cage, project } = await warmCage();
  const [ready] = waitingHelpers();
  writeFiles(project, { "src/.env": SECRET });
  const { stdout, stderr } = await sh(`${KEEPER}; cat src/.env`);
  expect([stdout, stderr]).toEqual([`${ready}\n`, expect.stringContaining("Permission denied")]);
  await cage.close();
  expect(waitingHelpers()).toEqual([]);
});

test("a helper that is ready goes by itself, and one that has died is replaced", async () => {
  const { sh } = await warmCage();
  process.kill(Number(waitingHelpers()[0]), "SIGKILL");
  await expect.poll(waitingHelpers).toEqual([]);
  expect((await sh("echo ran")).stdout).toBe("ran\n");
  await expect.poll(waitingHelpers, { timeout: 20_000 }).toEqual([]);
});

test("a run has the supervisor's present umask, and a cage that is never closed lets Node end", async () => {
  const { project, env } = makeHome();
  const program = `
const cage = await (await import(${JSON.stringify(LIBRARY)})).createCage({ scope: "off" });
for (const mask of [0o022, 0o022, 0o077]) {
  process.umask(mask);
  process.stdout.write((await cage.run(["sh", "-c", "umask"])).stdout);
}
console.log(process.getActiveResourcesInfo().filter((name) => name === "ProcessWrap").length);`;
  const options = { cwd: project, env, extendEnv: false };
  const { stdout } = await execa(process.execPath, ["--input-type=module", "-e", program], options);
  expect(stdout).toBe("0022\n0022\n0077\n0");
});
