import { describe, expect, test } from "vitest";
import { IS_ISOLATED } from "../../../support/agent-clis.js";
import { MODULES, PATIENCE_MS, projectWith } from "./support.js";

describe.runIf(IS_ISOLATED)("beside a .env", { timeout: PATIENCE_MS }, () => {
  test("Vite builds and Vitest passes", async () => {
    const { inside } = projectWith({
      "package.json": '{"type":"module"}',
      "index.html": '<script type="module" src="/src/main.js"></script>',
      "src/main.js": "document.title = import.meta.env.VITE_TITLE;",
      "src/main.test.js": 'test("title", () => expect(import.meta.env.VITE_TITLE).toBe("caged-title"));',
    });
    const script = "vite build; cat dist/assets/*.js; vitest run --globals";
    const output = await inside(script, { dotenv: { set: { VITE_TITLE: "caged-title" } } });
    expect(output).toMatch(/"caged-title"[^]*1 passed/);
  });

  test("Playwright drives headless Chromium from the place of the user's download", async () => {
    const { outside, inside } = projectWith({
      "src/browse.cjs": `
        const { chromium } = require("${MODULES}/playwright-core");
        if (process.argv[2]) return console.log(chromium.executablePath());
        const server = require("http").createServer((_, reply) => reply.end("<title>served</title>"));
        server.listen(0, "127.0.0.1", async () => {
          const browser = await chromium.launch({ channel: "chromium" });
          const page = await browser.newPage();
          await page.goto("http://127.0.0.1:" + server.address().port);
          console.log(await page.title());
          await browser.close();
          server.close();
        });`,
    });
    await outside(`browser=$(node src/browse.cjs where); mkdir -p "\${browser%/*}"
      printf '#!/bin/sh\\nexec /usr/bin/chromium "$@"\\n' >"$browser"; chmod +x "$browser"`);
    expect(await inside("node src/browse.cjs")).toBe("served\n");
  });

  test("pytest passes with python-dotenv, in the active virtualenv", async () => {
    const { outside, inside, root, env } = projectWith({
      "test_settings.py": `
import dotenv, os, sys
def test_settings():
    dotenv.load_dotenv()
    assert "KEY" not in os.environ and os.environ["PORT"] == "8123"
    assert sys.prefix == os.environ["VIRTUAL_ENV"]`,
    });
    await outside(`/usr/bin/python3 -m venv --without-pip --system-site-packages ${root}/venv`);
    const active = { VIRTUAL_ENV: `${root}/venv`, PATH: `${root}/venv/bin:${env.PATH}` };
    const output = await inside("python -m pytest -q", { dotenv: { set: { PORT: "8123" } } }, { env: active });
    expect(output).toContain("1 passed");
  });

  test("tmux starts a server of the run's own, beside the user's", async () => {
    const { outside, inside, root, env } = projectWith({});
    Object.assign(env, { TMUX_TMPDIR: root, SHELL: "/bin/sh" });
    await outside("tmux new-session -d -s users 'sleep 100'");
    try {
      const script = "tmux new-session -d -s caged 'sleep 100'; tmux list-sessions -F '#S'";
      expect(await inside(script)).toBe("caged\n");
    } finally {
      expect(await outside("tmux list-sessions -F '#S'; tmux kill-server")).toBe("users\n");
    }
  });
});
