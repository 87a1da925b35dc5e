import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { cliHome } from "./support.js";

test("another program cannot read a value of --env in the supervisor's command line", async () => {
  const { runcage, project } = cliHome();
  const script = 'echo "$ONE $TWO"; touch src/ready; until [ -e src/done ]; do sleep 0.1; done';
  const first = runcage("run", "--env", "ONE=made-up=1", "--env=TWO=made-up\n2", "--", "sh", "-c", script);
  await expect.poll(() => existsSync(join(project, "src/ready")), { timeout: 30_000 }).toBe(true);
  const commandLine = readFileSync(`/proc/${first.child.pid}/cmdline`, "utf8");
  writeFileSync(join(project, "src/done"), "");
  expect(commandLine).not.toContain("made-up");
  expect(commandLine).toContain("runcage run --env ONE=... --env=TWO=... -- sh");
  expect((await first).stdout).toBe("made-up=1 made-up\n2\n");
});

test("a quoted $HOME in a flag is answered, not taken for a relative path", async () => {
  const { status, stderr } = await cliHome().runcage("run", "--secret", "$HOME/notes", "--", "true");
  expect([status, stderr]).toEqual([125, expect.stringContaining('Write "~/notes".')]);
});
