import { expect, test, vi } from "vitest";
import { readExtraArgs } from "../../../src/agents/codex/settings.js";
import { runCodex } from "../../../src/agents/codex/agent.js";
import { resolveSettings } from "../../../src/core/config/settings.js";
import { answer, failureOf, setUpFake } from "../../support/codex.js";
import { makeHome } from "../../support/home.js";

test.each([
  "-s danger-full-access",
  "-sdanger-full-access",
  "--sandbox=danger-full-access",
  "--dangerously-bypass-approvals-and-sandbox",
  "--yolo",
  "--approve-for-me",
  "--add-dir /",
  "-C/",
  "--cd=/",
  "--worktree",
  "--trust",
  "--cloud",
  "--remote ws://127.0.0.1:1",
  "-p other",
  "--enable hooks",
  "-c sandbox_mode=danger-full-access",
  "-cmodel_provider=other",
  "--config=mcp_servers.x.command=sh",
  "-c model_verbosity=low\nsandbox_mode=x",
  "-o elsewhere",
  "--",
  "resume",
  "--model",
  "--a-flag-of-next-year",
])("the extra arguments %j are refused", (line) => {
  const { problems, args } = readExtraArgs(line.split(" "));
  expect(problems).toMatchObject([{ code: "FORBIDDEN_SANDBOX_FLAG", key: ["codex", "extraArgs", 0] }]);
  expect(args).toEqual([]);
});

test("a forbidden flag cannot pass as another flag's value", () => {
  expect(readExtraArgs(["--model", "--yolo"]).problems).toHaveLength(2);
});

test("tuning flags pass, each as one word", () => {
  expect(
    readExtraArgs(["-m", "small", "-c", 'model_reasoning_effort="high"', "--color=never", "--strict-config"]),
  ).toEqual({
    model: "small",
    args: ['--config=model_reasoning_effort="high"', "--color=never", "--strict-config"],
    problems: [],
  });
});

test("a forbidden flag or variable is refused when the cage is created", async () => {
  const refused = { code: "FORBIDDEN_SANDBOX_FLAG", started: false };
  expect(await failureOf(setUpFake({ codex: { extraArgs: ["--yolo"] } }))).toMatchObject(refused);
  expect(await failureOf(setUpFake({ env: { set: { CODEX_EXEC_SERVER_URL: "x" } } }))).toMatchObject(refused);
  const { play } = await setUpFake({ codex: { extraArgs: ["--color", "never"] } });
  expect((await play(`[[ $* == *--color=never* ]] && ${answer("allowed")}`)).answer).toBe("allowed");
});

test("a forbidden flag is refused again just before a run", async () => {
  const { project, env } = makeHome();
  const settings = resolveSettings({ profile: "text", codex: {} }, { cwd: project, env });
  settings.codex.extraArgs.push("--yolo");
  const start = vi.fn();
  expect(await failureOf(runCodex(settings, start, { prompt: "hi" }))).toMatchObject({
    code: "FORBIDDEN_SANDBOX_FLAG",
  });
  expect(start).not.toHaveBeenCalled();
});

test.each([
  ["text", "read-only"],
  ["tools", "danger-full-access"],
  ["project", "danger-full-access"],
])("in %s Codex's own sandbox is %s, and the cage holds around it", async (profile, mode) => {
  const { play, home } = await setUpFake({ profile });
  const script = `[[ $* == *"--sandbox ${mode} "* ]] && ! read -r <${home}/.netrc && [[ ! $REPLY ]] && ${answer("caged")}`;
  expect((await play(script)).answer).toBe("caged");
});
