import { networkInterfaces } from "node:os";
import { expect, onTestFinished, test } from "vitest";
import { CODEX } from "../support/agent-clis.js";
import { say, shell, startModel } from "../support/model-server.js";
import { enableLinger, FROM, setUpUser } from "./machine.js";

test("the real Codex completes a shell call in a scope", async () => {
  expect(Object.keys(networkInterfaces())).toEqual(["lo"]);
  await enableLinger();
  const model = await startModel();
  onTestFinished(model.close);
  const { run, home } = await setUpUser(FROM.systemUnit);
  const provider = `model_providers.mock={ name = "mock", base_url = "${model.baseUrl}", wire_api = "responses" }`;
  const codex = [CODEX, "exec", "--skip-git-repo-check", "-s", "danger-full-access", "-m", "gpt-5.5"];
  const prompt = model.script(shell(`cat /proc/self/cgroup ${home}/.netrc 2>&1`), say("Done."));
  const options = ["--profile", "tools", "--net", "open", "--memory", "1GiB", "--tasks", "256"];

  const { stdout, stderr, report } = await run(options, ...codex, "-c", provider, "-c", "model_provider=mock", prompt);
  expect(stdout, stderr).toBe("Done.");
  expect(model.toolOutput()).toContain(`0::${report.enforced.scope.cgroup}\n`);
  expect(model.toolOutput()).toContain(".netrc: Permission denied");
});
