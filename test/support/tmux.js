import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { expect, onTestFinished } from "vitest";
import { scratch } from "./home.js";

/** A tmux server of the test's own, with `argv` in its first pane. Panes are numbered from 0. */
export function startTmux(argv, { cwd, env }) {
  const socket = join(scratch(), "tmux");
  const options = { cwd, env: { ...env, SHELL: "/bin/sh", TERM: "xterm" }, encoding: "utf8" };
  const tmux = (...args) => execFileSync("tmux", ["-u", "-S", socket, "-f", "/dev/null", ...args], options);
  tmux("start-server", ";", "set", "-g", "remain-on-exit", "on", ";", "new", "-d", "-x", "120", "-y", "50", ...argv);
  onTestFinished(() => tmux("kill-server"));
  const screen = (pane = 0) => tmux("capture-pane", "-p", "-t", `%${pane}`);
  const shows = (pattern, pane) => expect.poll(() => screen(pane), { timeout: 60_000, interval: 200 }).toMatch(pattern);
  return {
    tmux,
    screen,
    shows,
    async enter(text) {
      tmux("send-keys", "-t", "%0", "-l", text);
      await shows(text.slice(-25));
      // An Enter that follows at once counts as part of a paste.
      await new Promise((resolve) => setTimeout(resolve, 500));
      tmux("send-keys", "-t", "%0", "Enter");
    },
  };
}
