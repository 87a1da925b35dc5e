import { spawn } from "node:child_process";
import { createHash } from "node:crypto";
import { once } from "node:events";
import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { text } from "node:stream/consumers";
import { expect, test } from "vitest";
import { CLI } from "../../support/cage.js";
import { leftovers } from "../../support/codex.js";
import { setUpFakeTalk, storedConversations } from "../../support/conversations.js";
import { checked, eventsIn } from "../../support/events.js";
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
    stateDir,
    runcage: (args, prompt) => start([process.execPath, CLI, ...args], prompt),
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

test.each([
  ["a failed turn", [], "emit broken", "AGENT_FAILED"],
  ["a limit", ["--max-output=10KiB"], "yes >&2", "AGENT_FAILED"],
  ["a timeout", ["--timeout=5s"], "sleep 60", "AGENT_FAILED"],
])("after %s, --json and the last event have the work", async (_, args, script, code) => {
  const { ask, out, left } = await setUpAsk();
  const asked = ["--repo=.", "--json", `--events=${out}/events`, ...args];
  const { status, stdout } = await ask(asked, `echo half >>README; ${script}`);
  const failure = checked(JSON.parse(stdout), "failure");
  expect([status, failure]).toMatchObject([
    1,
    { code, started: true, unfinishedPatch: expect.stringContaining("+half") },
  ]);
  expect(eventsIn(`${out}/events`).at(-1)).toEqual({ type: "error", ...failure });
  expect(left()).toEqual([]);
});

test("without --patch or --json, unfinished work is in a file that stderr names", async () => {
  const { ask } = await setUpAsk();
  const { stdout, stderr } = await ask(["--repo=."], "echo half >>README; emit broken");
  expect(stdout).toBe("");
  expect(readFileSync(/unfinished work is in (\S+)/.exec(stderr)[1], "utf8")).toContain("+half");
});

test.each([
  ["of which no patch can be made", [], "mkfifo .gitattributes"],
  ["that cannot be handed over", ["--events=/dev/full"], "emit broken"],
])("work %s stays in its checkout", async (_, args, script) => {
  const { ask, runcage, work } = await setUpAsk();
  const { status, stderr } = await ask(["--repo=.", ...args], `echo half >new; ${script}`);
  await runcage(["gc"]);
  expect([status, stderr]).toEqual([1, expect.stringContaining(work())]);
  expect(readFileSync(`${work()}/new`, "utf8")).toBe("half\n");
});

test("a killed ask leaves only its unfinished work", async () => {
  const { ask, runcage, work, left, stateDir } = await setUpAsk();
  const killed = async (whileAlive) => {
    const asking = ask(["--repo=."], "echo half >ready; sleep 60");
    await expect.poll(() => existsSync(`${work()}/ready`), { timeout: 25_000 }).toBe(true);
    await whileAlive?.();
    const saved = `${stateDir}/unfinished/${work().split("/").at(-2)}.patch`;
    asking.child.kill("SIGKILL");
    await asking;
    return saved;
  };
  const first = await killed(async () => {
    expect(JSON.parse((await runcage(["gc", "--json"])).stdout).removed).toEqual([]);
    expect(existsSync(`${stateDir}/unfinished`)).toEqual(false);
  });
  expect((await runcage(["gc"])).stdout).toContain(first);
  const second = await killed();
  await ask(["--repo=."], "true");
  for (const saved of [first, second]) expect(readFileSync(saved, "utf8")).toContain("+half");
  expect(left()).toEqual([]);
  const listed = JSON.parse((await runcage(["ls", "--json"])).stdout);
  expect(listed.map(({ path }) => path).sort()).toEqual([first, second].sort());
});

test("a conversation goes on by its id, on its checkout, until it is disposed of", async () => {
  const { ask, runcage, out, left } = await setUpAsk();
  const failed = await ask(
    ["--repo=.", "--conversation=new", `--events=${out}/events`],
    "echo one >>README; emit broken",
  );
  const events = eventsIn(`${out}/events`);
  const { conversation, checkout } = events[0];
  expect([failed.status, events[0].type, events.at(-1)]).toMatchObject([1, "opened", { conversation, checkout }]);
  await runcage(["gc"]);
  const goOn = (args, prompt) => runcage(["ask", "--scope=off", `--conversation=${conversation}`, ...args], prompt);
  expect((await goOn([], "echo two >>README")).stdout).toBe("Done.\n");
  const { stdout } = await goOn(["--json", `--events=${out}/events`, `--patch=${out}/patch`], "head -n 1 $session");
  const result = checked(JSON.parse(stdout), "askResult");
  expect(result).toMatchObject({ answer: "echo two >>README", conversation, checkout });
  expect(eventsIn(`${out}/events`).at(-1)).toEqual({ type: "result", ...result });
  const patch = readFileSync(`${out}/patch`, "utf8");
  expect(patch).toContain("+one\n+two\n");
  expect(result.report.patchDigest).toBe(`sha256:${createHash("sha256").update(patch).digest("hex")}`);
  expect((await goOn(["--model=other"], "true")).stderr).toContain("was started without --model");
  expect((await runcage(["ls"])).stdout).toContain(`claude, on ${checkout}`);
  await runcage(["conversation", "dispose", conversation]);
  await runcage(["checkout", "dispose", checkout]);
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
