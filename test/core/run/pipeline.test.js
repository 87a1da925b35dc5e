import { FEATURES } from "../../../src/features/list.js";
import { guard } from "../../../src/guard/guard.js";
import { readFileSync } from "node:fs";
import { expect, onTestFinished, test } from "vitest";
import { listRuns } from "../../../src/index.js";
import { createContext } from "../../../src/core/run/context.js";
import { Runs } from "../../../src/core/run/runs.js";
import { setUp } from "../../support/cage.js";

const REFUSED_TWICE = "for _ in 1 2; do cat .env; curl -s http://unlisted.invalid/; done; read -r line";

/** A run that is refused a file and a host, and then waits for its input. */
async function refusedRun(onDenial) {
  const { settings, project } = await setUp({ network: { allow: ["listed.invalid"] } }, { files: { ".env": "A=1\n" } });
  const runs = new Runs(createContext(settings, { guard, features: FEATURES }));
  onTestFinished(() => runs.close());
  const heard = [];
  const live = await runs.start({
    argv: ["sh", "-c", REFUSED_TWICE],
    onDenial(denial) {
      heard.push(denial);
      onDenial?.();
    },
  });
  const targets = [`${project}/.env`, "unlisted.invalid:80"];
  const among = (denials) => targets.flatMap((wanted) => denials.filter(({ target }) => target === wanted));
  await expect.poll(() => among(heard).length, { timeout: 15_000 }).toBe(2);
  const [{ pid: keeper }] = await listRuns(settings.stateDir);
  return { live, heard, among, keeper };
}

test("the broker's and the proxy's denials arrive once while the run lasts, and are counted at its end", async () => {
  const { live, heard, among } = await refusedRun();
  live.stdin.end("\n");
  const report = await live.result;
  expect(among(report.denials).map(({ count }) => count)).toEqual([2, 2]);
  expect(among(heard)).toEqual(among(report.denials).map((denial) => ({ ...denial, count: 1 })));
});

test("a listener that throws harms no run, and the report says so", async () => {
  const { live } = await refusedRun(() => JSON.parse("{"));
  live.stdin.end("\n");
  const report = await live.result;
  expect(report).toMatchObject({ outcome: "exited", exitCode: 0 });
  expect(report.warnings.filter(({ code }) => code === "LISTENER_FAILED")).toHaveLength(1);
});

test.each(["broker", "keeper"])("denials outlast a %s that is killed", async (victim) => {
  const { live, among, keeper } = await refusedRun();
  const broker = parseInt(readFileSync(`/proc/${keeper}/task/${keeper}/children`, "utf8"));
  process.kill({ broker, keeper }[victim], "SIGKILL");
  const report = await live.result;
  expect([report.outcome, among(report.denials).length]).toEqual(["lost", 2]);
  await live.flushed;
});
