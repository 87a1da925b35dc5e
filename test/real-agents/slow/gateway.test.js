import { execa } from "execa";
import { cpSync, mkdirSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { readLog } from "../../../src/index.js";
import { IS_ISOLATED } from "../../support/agent-clis.js";
import { KEY, leftovers } from "../../support/codex.js";
import { serveOnLoopback } from "../../support/loopback.js";
import { say, shell, status } from "../../support/model-server.js";
import { setUpCodex } from "../../support/real-codex.js";

const ROOT = join(import.meta.dirname, "../../..");
const PATIENT = { timeout: 30_000 };

/** A copy of the example, built by its README's command. Links stand in for `npm install`. */
async function buildExample(directory, env) {
  cpSync(join(ROOT, "examples/gateway"), directory, { recursive: true });
  writeFileSync(join(directory, "package.json"), '{ "type": "module" }');
  mkdirSync(join(directory, "node_modules"));
  symlinkSync(ROOT, join(directory, "node_modules/runcage"));
  symlinkSync(join(ROOT, "node_modules/bullmq"), join(directory, "node_modules/bullmq"));
  const [, build] = /^npx (esbuild .*)$/m.exec(readFileSync(join(directory, "README.md"), "utf8"));
  await execa("sh", ["-c", `"$0"/${build}`, join(ROOT, "node_modules/.bin")], {
    cwd: directory,
    env,
    extendEnv: false,
  });
}

async function setUpGateway() {
  const { config, model, root, home, project, env, git, settings } = await setUpCodex();
  const example = join(root, "gateway");
  await buildExample(example, env);
  writeFileSync(join(root, "cage.json"), JSON.stringify(config), { mode: 0o600 });
  const vacated = await serveOnLoopback(() => {});
  await vacated.close();
  const { port } = new URL(vacated.origin);
  const variables = {
    ...env,
    MODEL_KEY: KEY,
    REDIS_URL: `redis://127.0.0.1:${port}`,
    LOCK_MS: "2000",
    REPOS: dirname(project),
  };
  const options = { cwd: root, env: variables, extendEnv: false, reject: false, stripFinalNewline: false };
  const start = async (program, args, readyText) => {
    const started = { process: execa(program, args, { ...options, all: true }), log: "" };
    started.process.all.on("data", (chunk) => (started.log += chunk));
    onTestFinished(async () => void (started.process.kill("SIGKILL"), await started.process));
    await expect.poll(() => started.log, PATIENT).toContain(readyText);
    return started;
  };
  await start("redis-server", ["--port", port, "--bind", "127.0.0.1", "--save", ""], "Ready to accept");
  const { stateDir } = settings;
  const stored = (kind) => readdirSync(join(stateDir, kind, "v1"));
  return {
    model,
    project,
    git,
    stateDir,
    left: () => [...leftovers(home), ...stored("checkouts"), ...stored("conversations")],
    startWorker: () => start(process.execPath, [join(example, "worker.js"), "cage.json"], "ready"),
    ask: (repo, ...replies) =>
      execa(process.execPath, [join(example, "ask.js"), repo], {
        ...options,
        input: model.script(...replies),
        encoding: "latin1",
      }),
  };
}

describe.runIf(IS_ISOLATED)("the example gateway", { timeout: 120_000 }, () => {
  test("makes the patch on a second worker when the first is killed in the job, and leaves nothing behind", async () => {
    const { ask, startWorker, project, git, stateDir, left } = await setUpGateway();
    const workers = await Promise.all([startWorker(), startWorker()]);
    const firstTry = shell("echo $$ >pid; exec sleep 600");
    const asked = ask("app", firstTry, shell("printf 'caf\\351\\n' >>README"), say("Second try."));
    const starts = async () => (await readLog(stateDir)).filter(({ event }) => event === "start");
    const readPid = async () => readFileSync(join((await starts())[0].workspace, "pid"), "utf8");
    await expect.poll(readPid, PATIENT).toMatch(/^\d+\n$/);
    const command = (await readPid()).trim();
    const [busy, idle] = workers[0].log.includes("started") ? workers : workers.toReversed();
    busy.process.kill("SIGKILL");

    const { stdout, stderr, exitCode } = await asked;
    expect(stderr).toBe(`Second try.\nJob 1 made a patch for ${git("rev-parse", "HEAD")}.\n`);
    expect(exitCode).toBe(0);
    expect(git("status", "--porcelain")).toBe("");
    writeFileSync(join(project, "../fix.patch"), stdout, "latin1");
    git("apply", "../fix.patch");
    expect(git("status", "--porcelain")).toBe("M README");
    expect(readFileSync(join(project, "README"), "latin1")).toBe("hello\ncafé\n");

    expect((await starts()).map(({ label }) => label)).toEqual(["job 1", "job 1"]);
    expect(() => readFileSync(`/proc/${command}/status`)).toThrow("ENOENT");
    await expect.poll(left).toEqual([]);
    idle.process.kill("SIGTERM");
    expect(await idle.process).toMatchObject({ exitCode: 0, stdout: expect.stringContaining("job 1 done") });
  });

  test("retries a job after a rate limit and not after a bad request, and takes no path for a repository", async () => {
    const { ask, startWorker, left } = await setUpGateway();
    await startWorker();
    const times = [];
    const timed = (reply) => (response) => (times.push(Date.now()), reply(response));
    const busy = (response) => status(429)(response.setHeader("retry-after", "12"));
    const [limited, failed, astray] = await Promise.all([
      ask("app", timed(busy), timed(say("Later.\x1b[2J"))),
      ask("app", status(400), say("Never asked.")),
      ask("../projects/app", say("Never asked.")),
    ]);
    expect(limited).toMatchObject({ exitCode: 0, stdout: "", stderr: expect.stringMatching(/^Later\.\?.*no change/s) });
    expect(times[1] - times[0]).toBeGreaterThanOrEqual(12_000);
    expect(failed).toMatchObject({ exitCode: 1, stderr: expect.stringContaining("AGENT_FAILED (other)") });
    expect(astray).toMatchObject({ exitCode: 1, stderr: expect.stringContaining("must be a repository's name") });
    expect(left()).toEqual([]);
  });
});
