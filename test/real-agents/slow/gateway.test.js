import { execa } from "execa";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { IS_ISOLATED } from "../../support/agent-clis.js";
import { KEY, leftovers } from "../../support/codex.js";
import { serveOnLoopback } from "../../support/loopback.js";
import { say, shell, status, webSearch } from "../../support/model-server.js";
import { setUpCodex } from "../../support/real-codex.js";

const EXAMPLE = join(import.meta.dirname, "../../../examples/gateway");
const PATIENT = { timeout: 30_000 };

async function setUpGateway(profile) {
  const { config, model, root, home, env } = await setUpCodex({ profile });
  writeFileSync(join(root, "cage.json"), JSON.stringify(config), { mode: 0o600 });
  const vacated = await serveOnLoopback(() => {});
  await vacated.close();
  const { port } = new URL(vacated.origin);
  const variables = { ...env, MODEL_KEY: KEY, REDIS_URL: `redis://127.0.0.1:${port}`, LOCK_MS: "2000" };
  const options = { cwd: root, env: variables, extendEnv: false, reject: false };
  const start = async (program, args, readyText) => {
    const started = { process: execa(program, args, { ...options, all: true }), log: "" };
    started.process.all.on("data", (chunk) => (started.log += chunk));
    onTestFinished(async () => void (started.process.kill("SIGKILL"), await started.process));
    await expect.poll(() => started.log, PATIENT).toContain(readyText);
    return started;
  };
  await start("redis-server", ["--port", port, "--bind", "127.0.0.1", "--save", ""], "Ready to accept");
  return {
    model,
    home,
    startWorker: () => start(process.execPath, [join(EXAMPLE, "worker.js"), "cage.json"], "ready"),
    ask: (...replies) =>
      execa(process.execPath, [join(EXAMPLE, "ask.js")], { ...options, input: model.script(...replies) }),
  };
}

describe.runIf(IS_ISOLATED)("the example gateway", { timeout: 120_000 }, () => {
  test("finishes a job on a second worker when the first is killed in it, and leaves nothing behind", async () => {
    const { ask, startWorker, home } = await setUpGateway("tools");
    const workers = await Promise.all([startWorker(), startWorker()]);
    const asked = ask(shell("echo $$ >pid; exec sleep 600"), say("Second try."));
    const readPid = () =>
      readFileSync(join(home, ".local/state/runcage/runs", leftovers(home)[0], "workspace/pid"), "utf8");
    await expect.poll(readPid, PATIENT).toMatch(/^\d+\n$/);
    const command = readPid().trim();
    const [busy, idle] = workers[0].log.includes("started") ? workers : workers.toReversed();
    busy.process.kill("SIGKILL");
    expect(await asked).toMatchObject({ stdout: "Second try.", exitCode: 0 });
    expect(() => readFileSync(`/proc/${command}/status`)).toThrow("ENOENT");
    await expect.poll(() => leftovers(home)).toEqual([]);
    idle.process.kill("SIGTERM");
    expect(await idle.process).toMatchObject({ exitCode: 0, stdout: expect.stringContaining("job 1 done") });
  });

  test("retries a job after a rate limit, and not after a refusal", async () => {
    const { ask, startWorker } = await setUpGateway("text");
    await startWorker();
    expect((await ask(status(429), say("Later."))).stdout).toBe("Later.");
    const refused = await ask(webSearch("Found it."), say("Never asked."));
    expect(refused).toMatchObject({ exitCode: 1, stderr: expect.stringContaining("TOOL_USE_FORBIDDEN") });
  });
});
