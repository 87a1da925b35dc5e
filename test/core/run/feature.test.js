import { expect, onTestFinished, test } from "vitest";
import { runBuffered } from "../../../src/core/run/buffered.js";
import { createContext } from "../../../src/core/run/context.js";
import { Runs } from "../../../src/core/run/runs.js";
import { guard } from "../../../src/guard/guard.js";
import { setUp } from "../../support/cage.js";
import { SECRET } from "../../support/home.js";

/** A cage whose only features are made of the given hooks. */
async function cageWith(makeHooks = () => []) {
  const place = await setUp();
  const features = makeHooks(place).map((hooks) => ({ hooksFor: () => hooks }));
  const runs = new Runs(createContext(place.settings, { guard, features }));
  onTestFinished(() => runs.close());
  return { ...place, sh: (script, options = {}) => runBuffered(runs.start, ["sh", "-c", script], options, {}) };
}

test("without any feature, work is done and secrets and protected files stay closed", async () => {
  const { sh } = await cageWith();
  const { stdout } = await sh(
    "cat README .env; echo x >src/new && echo wrote; echo x >.git/hooks/pre-commit && echo hooked",
  );
  expect(stdout).toBe("hello\nwrote\n");
});

test("what a feature asks to read can be read, but not written, and its secrets stay closed", async () => {
  const { sh, home } = await cageWith(({ home }) => [{ readable: () => [{ path: home, rule: "git-setting" }] }]);
  const { stdout } = await sh(`cd ${home}; cat notes/todo.txt .ssh/id_ed25519; echo x >notes/new && echo wrote`);
  expect(stdout).toBe("buy milk\n");
  expect(stdout).not.toContain(SECRET);
});

test("each feature sees the environment as the one before it left it", async () => {
  const { sh } = await cageWith(() => [
    { prepare: async () => ({ env: { WORDS: "one" } }) },
    { prepare: async ({ env }) => ({ env: { WORDS: `${env.WORDS} two` } }) },
  ]);
  expect((await sh("echo $WORDS")).stdout).toBe("one two\n");
});

test("a feature cannot answer in the guard's place", async () => {
  const answerers = { "protected-change": async () => ({ allowed: true }) };
  const { sh } = await cageWith(() => [{ prepare: async () => ({ answerers }) }]);
  expect((await sh("git config core.fsmonitor true")).ok).toBe(false);
  expect((await sh("git config user.name Other")).ok).toBe(true);
});

test("a run that asks for a checkout does not get the user's workspace instead", async () => {
  const { sh } = await cageWith();
  await expect(sh("true", { checkout: { id: "0".repeat(20) } })).rejects.toMatchObject({ code: "WORKSPACE_INVALID" });
});

test("a feature that fails after the run costs no report, which says so", async () => {
  const { sh } = await cageWith(() => [{ finish: () => Promise.reject(new Error("out of luck")) }]);
  const { ok, warnings } = await sh("true");
  expect(ok).toBe(true);
  expect(warnings).toContainEqual({ code: "REPORT_INCOMPLETE", message: expect.stringContaining("out of luck") });
});
