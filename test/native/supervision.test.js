import { spawn } from "node:child_process";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { expect, onTestFinished, test } from "vitest";
import { CLI, setUp, SLOW } from "../support/cage.js";
import { SECRET } from "../support/home.js";
import { firstLine, processInfo } from "../support/probe.js";
import { keeperOf } from "../support/processes.js";

const SOON = SLOW ? 25_000 : 8_000;
/** Prints the pids of a daemon that ignores SIGTERM and holds the pipes, and of the broker. */
const DAEMON = `setsid bash -c 'trap "" TERM HUP; echo $$ > "$TMPDIR/pid"; exec sleep 40' &
  until [ -s "$TMPDIR/pid" ]; do sleep 0.01; done; echo $(< "$TMPDIR/pid") $PPID`;

async function pidsFrom(stream) {
  const [daemon, broker] = (await firstLine(stream)).split(" ").map(Number);
  return { daemon, broker, keeper: keeperOf(broker) };
}

function startCli({ project, env }, script, options) {
  const child = spawn(process.execPath, [CLI, "run", "--scope", "off", "--", "bash", "-c", script], {
    cwd: project,
    env,
    ...options,
  });
  onTestFinished(() => child.kill("SIGKILL"));
  return { child, exit: new Promise((resolve) => child.once("exit", resolve)) };
}

const runsIn = (home) => readdirSync(`${home}/.local/state/runcage/runs`);

test("the report tells how the command ended", async () => {
  const { sh, cage } = await setUp({}, { files: { "plain.txt": "" } });
  expect(await sh("echo out; echo err >&2; exit 42")).toMatchObject({
    outcome: "exited",
    exitCode: 42,
    ok: false,
    stdout: "out\n",
    stderr: "err\n",
    usage: { outputBytes: 8 },
  });
  expect(await sh("kill -SEGV $$")).toMatchObject({ outcome: "signaled", exitCode: null, signal: "SIGSEGV" });
  expect(await cage.run(["no-such-command"])).toMatchObject({
    exitCode: 127,
    stderr: "runcage: no-such-command: command not found\n",
  });
  expect(await cage.run(["./plain.txt"])).toMatchObject({ exitCode: 126 });
});

test("every descendant has ended when the command has", async () => {
  const { sh, home } = await setUp();
  const { stdout, ok, durationMs } = await sh(DAEMON);
  expect(processInfo(parseInt(stdout)), "the daemon").toBeUndefined();
  expect({ ok, soon: durationMs < SOON, left: runsIn(home) }).toEqual({ ok: true, soon: true, left: [] });
});

test("a timeout ends every descendant, and returns though one holds the pipes", async () => {
  const { sh } = await setUp();
  const { outcome, stdout, durationMs } = await sh(`${DAEMON}; sleep 9`, { limits: { timeout: SLOW ? 5000 : 1000 } });
  expect(outcome).toBe("timeout");
  expect(processInfo(parseInt(stdout)), "the daemon").toBeUndefined();
  expect(durationMs).toBeLessThan(SOON);
});

test("the deadline holds while the supervisor's event loop is blocked", async () => {
  const { cage } = await setUp();
  const live = await cage.spawn(["bash", "-c", "echo $$; exec sleep 40"], { limits: { timeout: SLOW ? 3000 : 500 } });
  const pid = Number(await firstLine(live.stdout));
  for (const until = Date.now() + SOON; processInfo(pid) && Date.now() < until;)
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 20);
  expect(processInfo(pid)).toBeUndefined();
  expect((await live.result).outcome).toBe("timeout");
});

test("output is cut at the limit, stdout and stderr together, while the command runs", async () => {
  const { sh } = await setUp({ limits: { output: 100_000 } });
  const over = await sh("head -c 60000 /dev/zero >&2; head -c 5000000 /dev/zero; sleep 9");
  expect(over).toMatchObject({ outcome: "output-limit", usage: { outputBytes: 100_000 } });
  expect({ bytes: over.stdout.length + over.stderr.length, soon: over.durationMs < SOON }).toEqual({
    bytes: 100_000,
    soon: true,
  });
  expect((await sh("head -c 100001 /dev/zero")).outcome).toBe("output-limit");
  expect((await sh("head -c 100000 /dev/zero")).outcome).toBe("exited");
});

test("an abort sends SIGTERM first, and SIGKILL to what ignores it", async () => {
  const { cage, project } = await setUp();
  const control = new AbortController();
  const live = await cage.spawn(["bash", "-c", `trap ': > tidied; exit 3' TERM; ${DAEMON}; sleep 9 & wait $!`], {
    signal: control.signal,
  });
  const { daemon } = await pidsFrom(live.stdout);
  control.abort();
  expect(await live.result).toMatchObject({ outcome: "cancelled", exitCode: 3 });
  expect({ tidied: existsSync(`${project}/tidied`), daemon: processInfo(daemon) }).toEqual({
    tidied: true,
    daemon: undefined,
  });
});

test.each([
  ["SIGTERM", 143],
  ["SIGINT", 130],
])("%s for the supervisor ends the whole run", async (signal, status) => {
  const { child, exit } = startCli(await setUp(), `${DAEMON}; sleep 9`);
  const { daemon } = await pidsFrom(child.stdout);
  child.kill(signal);
  expect(await exit).toBe(status);
  expect(processInfo(daemon)).toBeUndefined();
});

test("the supervisor's death ends the run and removes its files", async () => {
  const place = await setUp();
  const own = `/tmp/${place.root.split("/").at(-1)}`;
  const { child } = startCli(place, `: > ${own}; ${DAEMON}; sleep 30`, { detached: true });
  const { daemon, keeper } = await pidsFrom(child.stdout);
  expect([existsSync(own), runsIn(place.home).length]).toEqual([true, 1]);
  process.kill(-child.pid, "SIGKILL");
  await expect.poll(() => processInfo(keeper)).toBeUndefined();
  expect([processInfo(daemon), existsSync(own), runsIn(place.home)]).toEqual([undefined, false, []]);
});

test.each(["broker", "keeper"])("with the %s killed, nothing opens up and the run ends", async (victim) => {
  const { cage, project, home } = await setUp();
  const prober = `(exec 2>&-; while :; do read line < .env && echo "$line" >> src/seen; : > .envrc; done) &`;
  const live = await cage.spawn(["bash", "-c", `${prober} ${DAEMON}; sleep 9`]);
  const pids = await pidsFrom(live.stdout);
  process.kill(pids[victim], "SIGKILL");
  expect((await live.result).outcome).toBe("lost");
  expect(processInfo(pids.daemon), "the daemon").toBeUndefined();
  expect([existsSync(`${project}/src/seen`), existsSync(`${project}/.envrc`), runsIn(home)]).toEqual([
    false,
    false,
    [],
  ]);
  expect(readFileSync(`${project}/.env`, "utf8")).toContain(SECRET);
});

test.each(["broker", "keeper"])("a stopped %s does not keep the run alive", async (victim) => {
  const { cage } = await setUp();
  const live = await cage.spawn(["bash", "-c", `${DAEMON}; sleep 30`]);
  const pids = await pidsFrom(live.stdout);
  process.kill(pids[victim], "SIGSTOP");
  expect((await live.stop()).outcome).toBe("cancelled");
  expect(processInfo(pids.daemon)).toBeUndefined();
});

test("input that could not be delivered is the outcome stdin-failed", async () => {
  const { sh } = await setUp();
  const input = "x".repeat(5e6);
  expect((await sh("exec <&-; sleep 1", { input })).outcome).toBe("stdin-failed");
  expect((await sh("true", { input })).outcome).toBe("stdin-failed");
  expect(await sh("wc -c", { input })).toMatchObject({ outcome: "exited", stdout: "5000000\n" });
  expect((await sh("true", { input: "fits the buffer" })).outcome).toBe("exited");
});

test("a character that is split across chunks survives", async () => {
  const { sh } = await setUp();
  expect((await sh("printf '\\xe2\\x82'; sleep 0.2; printf '\\xac'")).stdout).toBe("€");
});
