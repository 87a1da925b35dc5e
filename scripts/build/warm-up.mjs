// The launcher's cache holds only the functions that ran when it was made. So it is made by a run like a user's: not the
// first in its project, which is a repository with a commit and a secret, and with some settings in the home.
import { spawnSync } from "node:child_process";
import { mkdirSync, mkdtempSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { root } from "../common.mjs";

const CLI = join(root, "dist/cli");
const FILES = {
  ".bashrc": 'export EDITOR="vi"\nif [ -f ~/.aliases ]; then . ~/.aliases; fi\n',
  ".gitconfig": "[user]\nname = runcage\nemail = runcage@example.invalid\n[alias]\nhi = !echo hi\n[pull]\nff = only\n",
  ".ssh/id_ed25519": "made up\n",
  "project/.env": "KEY=made-up\n",
  "project/.gitignore": ".env\n",
  "project/src/main.c": "\n",
};

/** Leaves the cache also for users who cannot write here. It may fail: a build machine needs neither git nor Landlock. */
export function warmUpCli() {
  if (caches().some((name) => name.includes(process.versions.v8))) return;
  const home = mkdtempSync(join(tmpdir(), "runcage-build-"));
  for (const [name, text] of Object.entries(FILES)) {
    mkdirSync(dirname(join(home, name)), { recursive: true });
    writeFileSync(join(home, name), text);
  }
  const env = { HOME: home, PATH: "/usr/bin:/bin" };
  const run = (program, ...args) =>
    spawnSync(program, args, { cwd: join(home, "project"), env, stdio: "ignore", timeout: 30_000 });
  const cage = (command) => run(process.execPath, join(CLI, "runcage.cjs"), "run", "--scope", "off", "--", command);
  run("sh", "-c", "git init && git add -A && git commit -m start");
  // A run that fails leaves no cache.
  cage("false");
  cage("true");
  rmSync(home, { recursive: true });
}

function caches() {
  return readdirSync(CLI).filter((name) => name.endsWith(".cache"));
}
