import { join } from "node:path";
import { expect, test } from "vitest";
import { setUpAgent } from "../support/agent-home.js";
import { cageIn } from "../support/cage.js";
import { answer, FAKE_CODEX, KEY } from "../support/codex.js";
import { SECRET } from "../support/home.js";

const STANDALONE = ".codex/packages/standalone";

test.each([
  ["codex", `${STANDALONE}/releases/1/bin/codex`, ".codex/auth.json"],
  ["claude", ".claude/local/claude", ".claude/.credentials.json"],
])("%s starts from %s, which stays read-only, and its login stays closed", async (agent, program, login) => {
  const { sh, home } = await setUpAgent(agent, { [program]: "#!/bin/sh\necho started", [login]: SECRET });
  const { stdout } = await sh(`cd ${home}; ./${program}; cat ${login}; echo >>${program} && echo written`);
  expect(stdout).toBe("started\n");
});

test("an installation that is a link to the rest of the directory opens nothing", async () => {
  const { sh, home, link } = await setUpAgent("codex", { ".codex/sessions/one": SECRET });
  link(STANDALONE, ".codex/sessions");
  expect((await sh(`cat ${home}/.codex/sessions/one; echo tried`)).stdout).toBe("tried\n");
});

test("cage.codex() starts a Codex from its install script", async () => {
  const place = await setUpAgent("codex", {
    [`${STANDALONE}/releases/1/bin/codex`]: FAKE_CODEX,
    ".codex/auth.json": SECRET,
  });
  place.link(`${STANDALONE}/current`, `${STANDALONE}/releases/1`);
  place.link(".local/bin/codex", `${STANDALONE}/current/bin/codex`);
  const codex = {
    binary: join(place.home, ".local/bin/codex"),
    baseUrl: "http://127.0.0.1:9/v1",
    apiKeyEnv: "MODEL_KEY",
  };
  const { cage } = await cageIn(place, { profile: "tools", codex }, { env: { MODEL_KEY: KEY } });
  const reply = await cage.codex({
    prompt: `read -r <${place.home}/.codex/auth.json; [[ -z $REPLY ]] && { ${answer("closed")}; }`,
  });
  expect(reply.answer).toBe("closed");
});
