import { expect, test } from "vitest";
import { IS_ISOLATED } from "../../support/agent-clis.js";
import { setUpRealAgents } from "../../support/conversations.js";
import { outliveKilledWorker } from "../../support/workers.js";

const COUNT = Number(process.env.RUNCAGE_TEST_CONVERSATIONS ?? 8);

test.runIf(IS_ISOLATED)(
  "Codex conversations, 8 at a time, outlive a killed worker, and leave no process, and nothing after gc",
  { timeout: 1_200_000 },
  async () => {
    const made = await setUpRealAgents();
    const prompts = ["Say <<FIRST-TURN>>", "Run <<setsid sleep 600 >/dev/null 2>&1 & true>>", "Say <<THIRD-TURN>>"];
    const last = await outliveKilledWorker(made, COUNT, { agent: "codex", model: "gpt-5.5" }, prompts);
    expect(last).toEqual(Array(COUNT).fill("THIRD-TURN"));
    const third = made.model.requests.filter(({ raw }) => raw.includes("THIRD-TURN"));
    expect(third.every(({ raw }) => raw.includes("FIRST-TURN"))).toBe(true);
  },
);
