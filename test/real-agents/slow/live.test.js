import { describe, expect, onTestFinished, test } from "vitest";
import { AGENTS_PATH, HAS_AGENTS } from "../../support/agent-clis.js";
import { CLI } from "../../support/cage.js";
import { KEY } from "../../support/codex.js";
import { makeHome, writeFiles } from "../../support/home.js";
import { serveOnLoopback } from "../../support/loopback.js";
import { say, shell, startModel } from "../../support/model-server.js";
import { ANSWER, startOtherModels } from "../../support/other-models.js";
import { startTmux } from "../../support/tmux.js";
import { startTokenServer } from "../../support/token-server.js";

/** The input box of either agent, drawn whole at this width. */
const fits = (columns) => new RegExp(`^─{${columns}}\\n[❯›].*\\n─{${columns}}$`, "m");

const AGENTS = {
  async claude() {
    const model = await startOtherModels();
    return {
      model,
      env: { ANTHROPIC_API_KEY: KEY, ANTHROPIC_BASE_URL: model.origin },
      files: { ".claude/settings.json": JSON.stringify({ permissions: { allow: ["Bash"], defaultMode: "default" } }) },
      prompts: [1, 2].map((turn) => `Run <<./fetch.sh ${turn}>>`),
      choice: /❯.*(trust this folder|keep manual mode)/,
      ready: /manual mode on/,
    };
  },
  async codex(project) {
    // A request on the side, as for a title, must not use up a reply.
    const model = await startModel({ accepts: ({ raw }) => raw.includes('"exec_command"') });
    const prompt = model.script(shell("./fetch.sh 1"), say(ANSWER), shell("./fetch.sh 2"), say(ANSWER));
    const tokens = await startTokenServer();
    onTestFinished(tokens.close);
    return {
      model,
      env: { OPENAI_BASE_URL: model.baseUrl },
      files: {
        ".codex/auth.json": tokens.logIn(7 * 24 * 3600),
        ".codex/config.toml": `model = "gpt-5.5"\n[projects."${project}"]\ntrust_level = "trusted"\n`,
      },
      prompts: [prompt, "Try it again."],
      choice: /›.*Use existing model/,
      ready: /GPT-5\.5 default/,
    };
  },
};

describe.runIf(HAS_AGENTS).each(Object.keys(AGENTS))("%s on a terminal", (agent) => {
  test(
    "is told why a host was refused, and reaches it once a second pane has allowed it",
    { timeout: 240_000 },
    async () => {
      const site = await serveOnLoopback((_, response) => response.end("the page from the site"));
      const { home, project, env: base } = makeHome();
      const { model, env, files, prompts, choice, ready } = await AGENTS[agent](project);
      onTestFinished(site.close);
      onTestFinished(model.close);
      const host = new URL(site.origin).host;
      // Quiet, so that the model can have the reason only from the hook.
      writeFiles(home, { ...files, "projects/app/fetch.sh": `#!/bin/sh\ncurl -fs ${site.origin}` });
      const runcage = [process.execPath, CLI];
      const terminal = startTmux([...runcage, "run", "--agent", agent, "--", agent], {
        cwd: project,
        env: { ...base, ...env, PATH: AGENTS_PATH },
      });
      const sent = () => model.requests.map(({ raw }) => raw).join("\n");
      await terminal.passDialogs(choice, ready);

      await terminal.enter(prompts[0]);
      await terminal.shows(ANSWER);
      expect(sent()).toContain("You run inside runcage");
      expect(sent()).toContain(`--allow-host ${host}`);
      expect(site.requests).toEqual([]);

      terminal.tmux("split-window", "-d", "-h", "-l", "39", ...runcage, "allow", "--allow-host", host);
      await terminal.shows(host, 1);
      await terminal.shows(fits(80));

      await terminal.enter(prompts[1]);
      await expect.poll(sent, { timeout: 60_000 }).toContain("the page from the site");
      terminal.tmux("kill-pane", "-t", "%1");
      await terminal.shows(new RegExp(`${ANSWER}[^]*${ANSWER}`));
      await terminal.shows(fits(120));
      expect(terminal.screen()).not.toMatch(/^runcage:/m);
    },
  );
});
