// Types into a real terminal, in a made-up home, and draws its screen as docs/terminal.svg.
// usage: screenshot.mjs    It needs tmux, and a build.
import { execFileSync } from "node:child_process";
import { mkdirSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { CLI, makeWorld, writeFiles } from "./bench/world.mjs";
import { root } from "./common.mjs";
import { drawScreen } from "./screenshot/svg.mjs";

// It shows in the picture, so it is short and always the same.
const HOME = "/var/tmp/me";
const COLUMNS = 120;
const TYPED = [
  "runcage run --undo -- sh -c 'cat .env; rm -r src; echo x >.git/hooks/pre-commit'",
  "runcage undo",
  "cat .env; ls src",
];

mkdirSync(HOME);
try {
  const { project, env } = makeWorld(HOME);
  writeFiles(project, { ".env": "VITE_TITLE=Shop\nSTRIPE_KEY=made-up-for-this-picture\n" });
  mkdirSync(join(HOME, "bin"));
  symlinkSync(CLI, join(HOME, "bin/runcage"));
  const variables = { ...env, PATH: `${HOME}/bin:${env.PATH}`, LANG: "C.UTF-8", PS1: "$ " };
  const screen = await typeInto({ cwd: project, env: variables, encoding: "utf8" });
  const file = join(root, "docs/terminal.svg");
  writeFileSync(file, drawScreen(screen, COLUMNS));
} finally {
  rmSync(HOME, { recursive: true, force: true });
}

async function typeInto(options) {
  const tmux = (...args) => execFileSync("tmux", ["-u", "-S", join(HOME, "tmux"), "-f", "/dev/null", ...args], options);
  const prompts = async (count) => {
    while ((tmux("capture-pane", "-p").match(/^\$( |$)/gm)?.length ?? 0) < count) await sleep(100);
  };
  tmux("new", "-d", "-x", String(COLUMNS), "-y", "80", "bash", "--norc", "--noprofile");
  try {
    await prompts(1);
    for (const [at, line] of TYPED.entries()) {
      tmux("send-keys", line, "Enter");
      await prompts(at + 2);
    }
    return tmux("capture-pane", "-p", "-e").trimEnd().split("\n").slice(0, -1);
  } finally {
    tmux("kill-server");
  }
}
