import { execFileSync } from "node:child_process";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, onTestFinished } from "vitest";
import { scratch } from "./home.js";

/** A tmux server of the test's own, with `argv` in its first pane. Panes are numbered from 0. */
export function startTmux(argv, { cwd, env }) {
  const socket = join(scratch(), "tmux");
  const options = { cwd, env: { ...env, SHELL: "/bin/sh", TERM: "xterm" }, encoding: "utf8" };
  const tmux = (...args) => execFileSync("tmux", ["-u", "-S", socket, "-f", "/dev/null", ...args], options);
  tmux("start-server", ";", "set", "-g", "remain-on-exit", "on", ";", "new", "-d", "-x", "120", "-y", "50", ...argv);
  const pid = tmux("display", "-p", "-t", "%0", "#{pane_pid}").trim();
  onTestFinished(async () => {
    tmux("kill-server");
    // The command still writes as it ends, and its directories are removed next. A zombie has no `exe`.
    while (existsSync(`/proc/${pid}/exe`)) await sleep(100);
  }, 60_000);
  const screen = (pane = 0) => tmux("capture-pane", "-p", "-t", `%${pane}`);
  const shows = (pattern, pane) => expect.poll(() => screen(pane), { timeout: 45_000, interval: 200 }).toMatch(pattern);
  return {
    tmux,
    screen,
    shows,
    /** Picks the option that matches `choice` in each dialog, until the screen matches `ready`. */
    async passDialogs(choice, ready) {
      let last = { text: "", at: 0 };
      const step = () => {
        const text = screen();
        // A key may be slow to show, or come before the dialog listens.
        if (!/confirm/.test(text) || (text === last.text && Date.now() - last.at < 3000)) return text;
        last = { text, at: Date.now() };
        tmux("send-keys", "-t", "%0", choice.test(text) ? "Enter" : "Down");
        return text;
      };
      await expect.poll(step, { timeout: 45_000, interval: 300 }).toMatch(ready);
    },
    async enter(text) {
      tmux("send-keys", "-t", "%0", "-l", text);
      await shows(text.slice(-25));
      // An Enter that follows at once counts as part of a paste.
      await sleep(500);
      tmux("send-keys", "-t", "%0", "Enter");
    },
  };
}
