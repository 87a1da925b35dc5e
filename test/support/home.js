import { execFileSync } from "node:child_process";
import {
  chmodSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  realpathSync,
  rmSync,
  statSync,
  utimesSync,
  writeFileSync,
} from "node:fs";
import { dirname, join } from "node:path";
import { onTestFinished } from "vitest";

export const CLI = join(import.meta.dirname, "../../dist/cli/runcage.cjs");
export const SECRET = "MADE-UP-SECRET";
export const SYSTEM_PATH = [...new Set([dirname(process.execPath), "/usr/local/bin", "/usr/bin", "/bin"])].join(":");

/** A directory that goes when the test ends. Not under /tmp by default, which a cage treats specially. */
export function scratch(parent = process.env.RUNCAGE_TEST_HOMES ?? "/var/tmp") {
  const directory = realpathSync(mkdtempSync(join(parent, "runcage-test-")));
  onTestFinished(() => {
    try {
      rmSync(directory, { recursive: true, force: true });
    } catch {
      // Locked directories, or paths too long for Node.
      execFileSync("chmod", ["-R", "u+rwX", directory]);
      execFileSync("rm", ["-rf", directory]);
    }
  });
  return directory;
}

/** Writes `{ "relative/path": content }` beneath a directory; a path that ends in a slash is a directory. */
export function writeFiles(directory, files) {
  for (const [name, content] of Object.entries(files)) {
    const path = join(directory, name);
    mkdirSync(name.endsWith("/") ? path : dirname(path), { recursive: true });
    if (name.endsWith("/")) continue;
    writeFileSync(path, content);
    if (String(content).startsWith("#!")) chmodSync(path, 0o755);
  }
}

/** Makes it look as if these had last changed so many days ago. */
export function backdate(days, ...paths) {
  const then = new Date(Date.now() - days * 86_400_000);
  for (const path of paths) utimesSync(path, then, then);
}

/** The opposite of `writeFiles`, for one subdirectory. */
function readFiles(directory, below) {
  const names = readdirSync(join(directory, below), { recursive: true }).map((name) => join(below, name));
  const read = (name) =>
    statSync(join(directory, name)).isDirectory() ? [`${name}/`, ""] : [name, readFileSync(join(directory, name))];
  return Object.fromEntries(names.map(read));
}

// Later homes get a copy: under emulation, starting git three times takes longer than most tests.
let firstRepository;

/** A made-up home with made-up credentials, and in it a git project that holds two ignored `.env` files. */
export function makeHome() {
  const root = scratch();
  const home = join(root, "home");
  const project = join(home, "projects", "app");
  writeFiles(home, {
    ".ssh/id_ed25519": SECRET,
    ".aws/credentials": SECRET,
    ".netrc": SECRET,
    ".bashrc": "# start-up\n",
    ".gitconfig": "[user]\nname = Dev\nemail = dev@example.invalid\n[init]\ndefaultBranch = main\n",
    "notes/todo.txt": "buy milk\n",
  });
  writeFiles(project, {
    README: "hello\n",
    "src/main.c": "int main(void) { return 0; }\n",
    "services/api/README": "api\n",
    "services/api/.env": `KEY=${SECRET}\n`,
    ".env": `KEY=${SECRET}\n`,
    ".gitignore": ".env\n",
  });
  const env = { HOME: home, PATH: SYSTEM_PATH, LANG: "C.UTF-8" };
  const git = (...args) => execFileSync("git", args, { cwd: project, env, encoding: "utf8", stdio: "pipe" }).trim();
  if (firstRepository) {
    writeFiles(project, firstRepository);
  } else {
    git("init", "-q");
    git("add", "-A");
    git("commit", "-qm", "start");
    firstRepository = readFiles(project, ".git");
  }
  return { root, home, project, env, git };
}
