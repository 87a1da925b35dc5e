import { execa } from "execa";
import { mkdirSync, renameSync, statSync, symlinkSync } from "node:fs";
import { expect, test } from "vitest";
import { CLI } from "../support/cage.js";
import { makeHome } from "../support/home.js";

test("root in another user's checkout is told the one command after which the job works", async () => {
  const { root, home, project, env } = makeHome();
  const checkout = `${root}/runner/the runner's $work`;
  mkdirSync(`${root}/runner`, { mode: 0o750 });
  renameSync(project, checkout);
  symlinkSync(`${home}/notes/todo.txt`, `${checkout}/link`);
  await execa("chown", ["-R", "65534:65534", `${root}/runner`, `${home}/notes`]);
  const options = { cwd: checkout, env, extendEnv: false, reject: false };
  const script = "echo more >>src/main.c && git commit -qm more src && git log -1 --format=%s";
  const job = () => execa(process.execPath, [CLI, "run", "--", "sh", "-c", script], options);

  const refused = await job();
  expect(refused).toMatchObject({ exitCode: 125, stderr: expect.stringContaining("not writable by root") });
  const [command] = /chown .*/.exec(refused.stderr);
  expect(await execa("sh", ["-c", command], options)).toMatchObject({ exitCode: 0 });
  expect(await job()).toMatchObject({ exitCode: 0, stdout: "more" });
  expect(statSync(`${home}/notes/todo.txt`).uid, "the owner of what a link leads to").toBe(65534);
});
