import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { cliHome } from "./support.js";

test("log shows a run, and --verify finds a changed entry", async () => {
  const { runcage } = cliHome();
  await runcage("run", "--", "sh", "-c", "exit 3");
  expect((await runcage("log")).stdout).toMatch(/start +\/.*sh in .*\n.* end +exited 3/);
  expect((await runcage("log", "--json", "--last", "1")).json()).toMatchObject([{ event: "end" }]);
  const { ok, path } = (await runcage("log", "--verify", "--json")).json();
  expect(ok).toBe(true);
  writeFileSync(path, readFileSync(path, "utf8").replace('"exitCode":3', '"exitCode":0'));
  expect(await runcage("log", "--verify")).toMatchObject({ status: 1, stdout: expect.stringContaining(`${path}:2:`) });
});

test("a report verifies here, elsewhere with the key, and not once it is changed", async () => {
  const [here, elsewhere] = [cliHome(), cliHome()];
  const [report, key] = [join(here.root, "report.json"), join(here.root, "key.pub")];
  await here.runcage("run", "--report", report, "--", "true");
  writeFileSync(key, (await here.runcage("key")).stdout);
  expect((await here.runcage("verify", report)).status).toBe(0);
  expect((await elsewhere.runcage("verify", report)).status).toBe(1);
  expect((await elsewhere.runcage("verify", "--key", key, report)).status).toBe(0);
  writeFileSync(report, readFileSync(report, "utf8").replace('"exitCode": 0', '"exitCode": 1'));
  expect(await here.runcage("verify", report)).toMatchObject({ status: 1, stdout: expect.stringContaining("changed") });
});

test("ps lists a live run, and stop ends it", async () => {
  const { runcage, project } = cliHome();
  const running = runcage("run", "--", "sh", "-c", "touch src/ready; sleep 20");
  await expect.poll(() => existsSync(join(project, "src/ready"))).toBe(true);
  const [{ id }] = (await runcage("ps", "--json")).json();
  expect((await runcage("ps")).stdout).toContain(id);
  expect((await runcage("stop", id)).status).toBe(0);
  expect((await running).status).toBe(143);
  expect(await runcage("stop", id)).toMatchObject({ status: 1, stderr: expect.stringContaining("RUN_NOT_FOUND") });
});
