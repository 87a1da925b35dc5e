import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { text } from "node:stream/consumers";
import { expect, test } from "vitest";
import { CLI } from "../../support/cage.js";
import { leftovers } from "../../support/codex.js";
import { setUpFakeTalk, storedConversations } from "../../support/conversations.js";
import { scratch } from "../../support/home.js";

async function setUpAsk() {
  const { talk, env, project, stateDir, home } = await setUpFakeTalk();
  await talk.dispose();
  const out = scratch();
  const command = [process.execPath, CLI, "ask", "--agent=claude", "--scope=off"];
  const start = ([program, ...args], prompt) => {
    const child = spawn(program, args, { cwd: project, env: { ...env, TMPDIR: out } });
    child.stdin.on("error", () => {}).end(prompt);
    const ended = Promise.all([once(child, "close"), text(child.stdout), text(child.stderr)]);
    return Object.assign(
      ended.then(([[status], stdout, stderr]) => ({ status, stdout, stderr })),
      { child },
    );
  };
  const checkouts = () => readdirSync(`${stateDir}/checkouts/v1`);
  return {
    out,
    project,
    command,
    start,
    ask: (args, prompt) => start([...command, ...args], prompt),
    left: () => [...storedConversations(stateDir), ...checkouts(), ...leftovers(home)],
    work: () => `${stateDir}/checkouts/v1/${existsSync(`${stateDir}/checkouts/v1`) && checkouts()[0]}/work`,
  };
}

test("a task becomes an answer and a patch, and nothing else changes or stays", async () => {
  const { ask, out, project, left } = await setUpAsk();
  const asked = await ask(["--repo=.", `--patch=${out}/fix.patch`], "echo fix >>README; echo Mended.");
  expect(asked).toMatchObject({ status: 0, stdout: "Mended.\n" });
  expect(readFileSync(`${out}/fix.patch`, "utf8")).toMatch(/^diff --git a\/README[^]*\n\+fix\n$/);
  expect(readFileSync(`${project}/README`, "utf8")).toBe("hello\n");
  expect((await ask(["--repo=."], "echo fix >>README")).stdout).toMatch(/^Done\.\ndiff --git/);
  expect(left()).toEqual([]);
});

test("--json holds the value and the patch, and a schema may have a BOM", async () => {
  const { ask, out } = await setUpAsk();
  writeFileSync(`${out}/schema.json`, '\ufeff{"type":\r\n"array"}');
  const { stdout } = await ask(["--repo=.", "--json", `--schema=${out}/schema.json`], "echo fix >>README; echo [1]");
  expect(JSON.parse(stdout)).toMatchObject({ value: [1], patch: expect.stringContaining("+fix") });
  const wrong = await ask(["--json", `--schema=${out}/schema.json`], "echo 1");
  expect([wrong.status, JSON.parse(wrong.stdout).code]).toEqual([1, "OUTPUT_INVALID"]);
});

test("a patch whose file cannot be written any more is saved elsewhere", async () => {
  const { ask, out, work, left } = await setUpAsk();
  mkdirSync(`${out}/gone`);
  const asking = ask(
    ["--repo=.", `--patch=${out}/gone/fix.patch`],
    "echo fix >new; until [ -e go ]; do sleep 0.05; done",
  );
  await expect.poll(() => existsSync(`${work()}/new`), { timeout: 25_000 }).toBe(true);
  rmSync(`${out}/gone`, { recursive: true });
  writeFileSync(`${work()}/go`, "");
  const { status, stderr } = await asking;
  expect(status).toBe(1);
  expect(readFileSync(/The whole patch is in (\S+)/.exec(stderr)[1], "utf8")).toContain("+fix");
  expect(left()).toEqual([]);
});

test("after a signal the unfinished work is set apart, and nothing stays", async () => {
  const { ask, out, work, left } = await setUpAsk();
  const asking = ask(["--repo=.", `--patch=${out}/fix.patch`], "echo half >>README; touch ready; sleep 60");
  await expect.poll(() => existsSync(`${work()}/ready`), { timeout: 25_000 }).toBe(true);
  asking.child.kill("SIGTERM");
  expect(await asking).toMatchObject({ status: 1, stderr: expect.stringContaining("CANCELLED") });
  expect(readdirSync(out)).toEqual(["fix.patch.unfinished"]);
  expect(left()).toEqual([]);
});

test("a terminal is shown what the agent does, without its escapes", async () => {
  const { start, command } = await setUpAsk();
  const content = [{ type: "tool_use", id: "1", name: "Bash", input: { command: "make \x1b[2J" } }];
  const onTerminal =
    "import os, pty, sys; _, side = m = pty.openpty(); os.fork() or (os.dup2(side, 2), os.execv(sys.argv[1], sys.argv[1:])); os.wait(); os.write(2, os.read(m[0], 9999))";
  const prompt = `emit '${JSON.stringify({ type: "assistant", message: { content } })}'`;
  const { stdout, stderr } = await start(["python3", "-c", onTerminal, ...command], prompt);
  expect(stdout).toBe("Done.\n");
  expect(stderr).toContain("claude: $ make ");
  expect(stderr).not.toContain("\x1b[2J");
});

test.each([
  [["--patch=fix.patch"], "--patch has no meaning without --repo"],
  [["--repo=.", "--patch=missing/fix.patch"], "its directory does not exist"],
  [["--schema=README"], "Name a file that holds a JSON Schema"],
])("%j is refused before the agent starts", async (args, words) => {
  const { ask } = await setUpAsk();
  expect(await ask(args, "true")).toMatchObject({ status: 1, stdout: "", stderr: expect.stringContaining(words) });
});
