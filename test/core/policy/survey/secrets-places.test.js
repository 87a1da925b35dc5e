import { execFileSync } from "node:child_process";
import { cpSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { expectAccess, furnish, pathIn } from "../../../support/access.js";
import { cageIn, CLI } from "../../../support/cage.js";
import { makeHome, SECRET } from "../../../support/home.js";

const TOOLS = { profile: "tools", writeAllowlist: ["~/projects/app"] };
const CREDENTIALS = [
  [".ssh/config", ".gnupg/pubring.kbx", ".aws/config", ".azure/msal.bin", ".config/gcloud/access.db", ".kube/config"],
  [".docker/config.json", ".netrc", ".npmrc", ".pypirc", ".git-credentials", ".config/gh/hosts.yml"],
  [".local/share/keyrings/login", ".password-store/bank.gpg", ".mozilla/firefox/x/cookies.sqlite"],
  [".config/google-chrome/Default/Cookies", ".bash_history", ".zsh_history", ".claude/history.jsonl", ".claude.json"],
  [".codex/auth.json", ".gemini/oauth_creds.json", ".cache/huggingface/token"],
  [".config/pnpm/auth.ini", ".local/share/uv/credentials/store.toml"],
].flatMap((row) => row.map((name) => `~/${name}`));

test("the listed credentials stay closed in a readable home, whatever the settings say", async () => {
  const place = furnish(makeHome(), { files: [...CREDENTIALS, "~/.config/editor/theme"] });
  const lifting = { read: ["~", "~/.ssh", "~/.kube/config"], notSecret: ["**"], protectStartup: false };
  for (const config of [{ profile: "tools" }, lifting]) {
    const readOnly = ["~/notes/todo.txt", "~/.config/editor/theme"];
    await expectAccess(await cageIn(place, config), { closed: CREDENTIALS, readOnly });
  }
});

test("credentials are closed where variables have moved them, also inside the workspace", async () => {
  const moved = [
    "codex/auth.json",
    "gpg/ring",
    "xdg/gh/hosts.yml",
    "unit/password",
    "ci/_work/_temp/job",
    "ci/.runner",
  ];
  const place = furnish(makeHome(), { files: [...moved, "xdg/editor/theme"] });
  const places = { CODEX_HOME: "codex", GNUPGHOME: "gpg", XDG_CONFIG_HOME: "xdg", CREDENTIALS_DIRECTORY: "unit" };
  const env = Object.fromEntries(
    Object.entries({ ...places, RUNNER_TEMP: "ci/_work/_temp" }).map(([name, path]) => [name, pathIn(place, path)]),
  );
  await expectAccess(await cageIn(place, {}, { env }), {
    closed: moved,
    writable: ["xdg/editor/theme"],
    reserved: ["xdg/gcloud/new"],
  });
});

test("the real home's credentials are closed when homeRoot is another directory", async () => {
  const place = furnish(makeHome(), { files: ["~/.docker/config.json", "~/projects/.docker/config.json"] });
  await expectAccess(await cageIn(place, { homeRoot: join(place.home, "projects"), read: [place.home] }), {
    closed: ["~/.docker/config.json", "~/projects/.docker/config.json"],
    readOnly: ["~/notes/todo.txt"],
  });
});

test("the secrets setting closes a file, a directory and a name that is not there yet", async () => {
  const place = furnish(makeHome(), { files: ["src/plans.txt", "customers/list.csv"] });
  const secrets = ["src/plans.txt", "customers", "src/later.txt"].map((name) => pathIn(place, name));
  await expectAccess(await cageIn(place, { ...TOOLS, secrets }), {
    closed: ["src/plans.txt", "customers/list.csv"],
    reserved: ["src/later.txt", "customers/new.csv"],
    writable: ["src/main.c"],
    creatable: ["src/other.txt"],
  });
});

test("the state, other runs' directories and the login file are closed, while a run works beneath the state", async () => {
  const closed = ["~/cage/notes", "~/cage/homes/other/login", "~/runs/kept/answer", "~/logins/codex.json"];
  const place = furnish(makeHome(), { files: closed });
  const config = { profile: "tools", stateDir: "~/cage", workspaceRoot: "~/runs" };
  const caged = await cageIn(place, { ...config, codex: { binary: "/bin/true", authFile: "~/logins/codex.json" } });
  const other = await caged.cage.spawn(["bash", "-c", 'echo x > mine; echo x > ~/mine; echo "$PWD" ~; read -r']);
  const directories = String(await new Promise((resolve) => other.stdout.once("data", resolve)));
  const others = directories.match(/\S+/g).map((directory) => `${directory}/mine`);
  expect(others[0]).toContain(join(place.home, "runs"));
  await expectAccess(caged, { closed: [...closed, ...others], readOnly: ["~/notes/todo.txt"] });
});

test("the gateway's checkout is closed, and with protectStartup its worktrees and copies", async () => {
  const place = makeHome();
  const [copy, worktree] = ["~/projects/app-old/README", "~/elsewhere/README"];
  place.git("worktree", "add", "-q", pathIn(place, "~/elsewhere"));
  furnish(place, { files: [copy, "~/projects/apple/README"] });
  const config = { profile: "tools", gatewayRepo: "~/projects/app" };
  await expectAccess(await cageIn(place, config), {
    closed: ["README", copy, worktree],
    readOnly: ["~/projects/apple/README"],
  });
  await expectAccess(await cageIn(place, { ...config, protectStartup: false }), {
    closed: ["README"],
    readOnly: [copy, worktree],
  });
});

test("a runcage installed in the workspace keeps its own files and its config from the run, and warns", () => {
  const place = furnish(makeHome(), { files: { "cage.json": '{ "scope": "off", "protectStartup": false }' } });
  const installed = join(place.project, "node_modules/runcage");
  for (const name of ["dist/cli", `dist/native/${process.arch}`, "profiles", "package.json"]) {
    cpSync(join(CLI, "../../..", name), join(installed, name), { recursive: true });
  }
  const script = `cd node_modules/runcage
    for path in dist/cli/runcage.cjs dist/native/*/*.sha256 dist/new profiles/names.json other; do
      true >> "$path" && echo "wrote $path"
    done 2>/dev/null
    mv ../runcage ../moved 2>/dev/null && echo moved
    cat ../../cage.json >/dev/null 2>&1 && echo "read the config"
    true`;
  const args = ["run", "--config", "cage.json", "--report", "../report.json", "--", "bash", "-c", script];
  const options = { cwd: place.project, env: place.env, encoding: "utf8", stdio: "pipe" };
  const said = execFileSync(process.execPath, [join(installed, "dist/cli/runcage.cjs"), ...args], options);
  expect(said, said).toBe("wrote other\n");
  expect(readFileSync(pathIn(place, "../report.json"), "utf8")).toContain("INSTALLED_IN_WORKSPACE");
});

test("the environment holds the allowlist and what the config names, and nothing else", async () => {
  const env = { DEPLOY_TOKEN: SECRET, SSH_AUTH_SOCK: SECRET, LD_LIBRARY_PATH: SECRET, TERM: "xterm", CI: "1" };
  const { cage } = await cageIn(makeHome(), { env: { pass: ["CI"], set: { TZ: "UTC" } } }, { env });
  const { stdout } = await cage.run(["env"], { env: { OWN: "1" } });
  // Ruby's are set only on a machine that has it.
  const names = stdout.match(/^(?!\w+_(?:PROXY|proxy)=|GEM_HOME=|GEMRC=)\w+/gm).sort();
  expect(names, names.join()).toEqual([
    "CI",
    "GIT_CONFIG_SYSTEM",
    "HOME",
    "JAVA_TOOL_OPTIONS",
    "LANG",
    "LD_PRELOAD",
    "NPM_CONFIG_UPDATE_NOTIFIER",
    "OWN",
    "PATH",
    "PNPM_CONFIG_UPDATE_NOTIFIER",
    "RUNCAGE_DENIALS",
    "SCCACHE_SERVER_UDS",
    "TERM",
    "TMPDIR",
    "TMUX_TMPDIR",
    "TZ",
    "XDG_RUNTIME_DIR",
  ]);
});
