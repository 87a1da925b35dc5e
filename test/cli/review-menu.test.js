import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test, vi } from "vitest";
import { CLI } from "../support/cage.js";
import { writeFiles } from "../support/home.js";
import { startTmux } from "../support/tmux.js";
import { cliHome } from "./support.js";

vi.setConfig({ testTimeout: 180_000 });

/** Runs the script with snapshots, and opens its review under tmux. */
async function reviewed(script) {
  const made = cliHome();
  writeFiles(made.project, { ".envrc": "old\n" });
  writeFiles(made.home, { "notes/todo.txt": "milk\n" });
  await made.runcage("run", "--scope", "off", "--undo", "--", "bash", "-c", script, made.home);
  // tmux 3.3 now and then misses the end of a pane's command, so a shell prints the status.
  const argv = ["sh", "-c", '"$@"; echo "status $?"; read -r _', "sh", process.execPath, CLI, "review"];
  const terminal = startTmux(argv, { cwd: made.project, env: made.env });
  const press = (key) => terminal.tmux("send-keys", "-t", "%0", key);
  const question = () => terminal.screen().split("◆").slice(1).join("");
  const asks = (pattern) => expect.poll(question, { timeout: 45_000 }).toMatch(pattern);
  /** Answers the open question with the option that has this label. */
  async function choose(heading, label) {
    await asks(heading);
    while (!question().includes(`● ${label}`)) {
      const before = question();
      press("Down");
      await expect.poll(question, { timeout: 45_000 }).not.toBe(before);
    }
    press("Enter");
  }
  return { ...made, ...terminal, press, asks, choose, read: (name) => readFileSync(join(made.project, name), "utf8") };
}

test("a person reads a file's diff and undoes that file alone, and then the rest", async () => {
  const script = String.raw`printf '\033]2;title\007more\n' >> README; touch $'z\e[1mz'`;
  const { choose, shows, asks, press, read, project, screen } = await reviewed(script);
  await choose("What now", "Read a file's diff");
  await asks("Which file");
  expect(screen(), "a label's escape was obeyed").toContain("○ z\\x1b[1mz");
  await choose("Which file", "README");
  await shows("+\\x1b]2;title\\x07more");
  await choose("What now", "Undo the whole run");
  await asks("Take back all");
  press("Escape");
  await choose("What now", "Undo some files");
  await asks("Undo which");
  press("Space");
  press("Enter");
  await shows("1 path restored, 0 removed");
  expect([read("README"), read("z\x1b[1mz")]).toEqual(["hello\n", ""]);
  await choose("What now", "Undo the whole run");
  await choose("Take back all", "Yes");
  await shows("0 paths restored, 1 removed");
  expect(existsSync(join(project, "z\x1b[1mz"))).toBe(false);
  await choose("What now", "Quit");
  await shows("status 0");
});

test("a held change is shown before it is accepted, and a grant is saved for later runs", async () => {
  const script = 'echo new > .envrc.tmp; mv .envrc.tmp .envrc; cat "$0/notes/todo.txt"';
  const { choose, shows, asks, press, read, runcage, home } = await reviewed(script);
  await choose("What now", "Read a held change");
  await shows(/- old\n\+ new/);
  await choose("will obey it", "Leave it held");
  await choose("What now", "Read a held change");
  expect(read(".envrc")).toBe("old\n");
  await choose("will obey it", "Accept it");
  await shows("Installed 1 change");
  expect(read(".envrc")).toBe("new\n");
  await choose("What now", "Allow what was refused");
  await asks(/Allow which[^]*--read .*notes/);
  press("Space");
  press("Enter");
  await shows("Saved in");
  expect((await runcage("run", "--scope", "off", "--", "cat", join(home, "notes/todo.txt"))).stdout).toBe("milk\n");
});

test("a file that was edited since is undone only after a second question, and a long list can be searched", async () => {
  const { choose, shows, asks, press, read, project, tmux } = await reviewed("touch a{1..30}; echo run >> README");
  writeFiles(project, { README: "mine\n" });
  await choose("What now", "Read a file's diff");
  await asks("Which file");
  tmux("send-keys", "-t", "%0", "-l", "READ");
  await asks("1 match");
  press("Enter");
  await shows("+run");
  await choose("What now", "Undo the whole run");
  await choose("Take back all", "Yes");
  await choose("all the same", "No");
  await asks("What now");
  expect(read("README")).toBe("mine\n");
  await choose("What now", "Undo the whole run");
  await choose("Take back all", "Yes");
  await choose("all the same", "Yes");
  await shows("takes this back");
  expect(read("README")).toBe("hello\n");
});
