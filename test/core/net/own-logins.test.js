import { execa } from "execa";
import { randomBytes } from "node:crypto";
import { appendFileSync, existsSync, readFileSync, symlinkSync } from "node:fs";
import { expect, test } from "vitest";
import { cageIn, CLI } from "../../support/cage.js";
import { startForge, TOKEN } from "../../support/forge.js";
import { makeHome, SECRET, writeFiles } from "../../support/home.js";

const MAIN = "refs/heads/main";
const SSH_URL = "git@forge.example.test:firm/app.git";
const ONE_LINE = /^fatal: remote error: runcage: .*\n$/;
const helperOf = (token) =>
  `#!/bin/sh\necho "$1" >>$HOME/asked\necho username=x-access-token; echo password=${token}\n`;

/** A home with a credential helper, and with a script for ssh that notes its arguments and needs the user's key. */
async function setUpLogins(gitConfig, url) {
  const place = makeHome();
  const forge = await startForge(place);
  const { root, home } = place;
  const ssh = `#!/bin/sh\necho "$*" >>${home}/asked; [ "$1" = -G ] && exit
grep -q ${SECRET} ~/.ssh/id_ed25519 || exit 255
for last; do :; done; cd ${root}/forge; exec sh -c "$(echo "$last" | sed "s|'/|'|")"\n`;
  const planted = `#!/bin/sh\ntouch ${root}/ran; exit 1\n`;
  writeFiles(home, {
    "bin/helper": helperOf(TOKEN),
    "bin/ssh": ssh,
    "bin/wrapper": ssh,
    "projects/app/bin/planted": planted,
  });
  appendFileSync(`${home}/.gitconfig`, gitConfig.replaceAll("HOME", home).replaceAll("FORGE", forge.url()));
  const listed = url ?? forge.url();
  place.git("remote", "add", "origin", listed);
  const sh = async (script, env = {}, config = {}) => {
    const caged = await cageIn(place, { git: { url: listed, push: ["agent/*"] }, ...config }, { env });
    return caged.sh(`set -e; ${script}`);
  };
  const asked = () => (existsSync(`${home}/asked`) ? readFileSync(`${home}/asked`, "utf8").trim().split("\n") : []);
  return { ...place, forge, sh, asked, planted, hasRun: () => existsSync(`${root}/ran`) };
}

const HELPER = "[credential]\nhelper = HOME/bin/helper\n";
const SSH = "[core]\nsshCommand = HOME/bin/ssh\n";

test("the user's credential helper is asked once, outside, and never told to store or to forget", async () => {
  const { sh, forge, asked } = await setUpLogins(HELPER);
  const { stdout, stderr, exitCode } = await sh("git fetch; git push origin HEAD:agent/work; env; git config -l");
  expect(exitCode, stderr).toBe(0);
  expect(stdout + stderr).not.toContain(TOKEN);
  expect([asked(), await forge.refs()]).toEqual([["get"], ["refs/heads/agent/work", MAIN]]);
});

test.each([
  ["git's own store", '[credential "FORGE"]\nhelper = store\n'],
  ["an include for the workspace's directory", '[includeIf "gitdir:~/projects/"]\npath = ~/work.inc\n'],
  ["an include for the listed URL", '[includeIf "hasconfig:remote.*.url:http://127.0.0.1:*/**"]\npath = ~/work.inc\n'],
  ["an insteadOf with a login", `[url "http://x-access-token:${TOKEN}@"]\ninsteadOf = http://\n`],
])("a login from %s serves", async (_, config) => {
  const { sh, home, forge } = await setUpLogins(config);
  const stored = `http://x-access-token:${TOKEN}@127.0.0.1:${forge.port}\n`;
  writeFiles(home, { ".git-credentials": stored, "work.inc": HELPER.replace("HOME", home) });
  const { stdout, stderr, exitCode } = await sh("git fetch; git remote -v; git config -l");
  expect(exitCode, stderr).toBe(0);
  expect(stdout).not.toContain(TOKEN);
});

test.each([
  ["no helper", "", /credential helpers have none/],
  ["a helper for another directory", '[includeIf "gitdir:~/other/"]\npath = ~/work.inc\n', /have none/],
  ["a wrong password", '[credential]\nhelper = "!echo username=a; echo password=b #"\n', /did not accept the login/],
  ["an askpass program", "[core]\naskPass = HOME/bin/helper\n", /have none/],
])("with %s, git gets one line and no prompt", async (_, config, cause) => {
  const { sh, home, asked } = await setUpLogins(config);
  writeFiles(home, { "work.inc": HELPER.replace("HOME", home) });
  const { stderr } = await sh("git fetch");
  expect([stderr, stderr, asked()]).toEqual([expect.stringMatching(ONE_LINE), expect.stringMatching(cause), []]);
});

test("a helper has no terminal to ask on", async () => {
  const { sh, home } = await setUpLogins(HELPER);
  writeFiles(home, { "bin/helper": "#!/bin/sh\ncut -d' ' -f6 /proc/$$/stat >~/session\n" });
  await sh("git fetch");
  const ours = readFileSync("/proc/self/stat", "utf8").replace(/.*\) /, "").split(" ")[3];
  expect(readFileSync(`${home}/session`, "utf8").trim()).not.toBe(ours);
});

test.each([2, 0])(
  "over the user's ssh, git fetches with protocol %i and pushes, and names the forge",
  async (version) => {
    const { sh, forge, project } = await setUpLogins(`${SSH}[protocol]\nversion = ${version}\n`, SSH_URL);
    writeFiles(project, { large: randomBytes(3 * 1024 ** 2) });
    const { stdout, stderr, exitCode, denials } = await sh(`git fetch; git add large; git commit -qm large
    git push -o ci.skip origin HEAD:agent/work; git push origin HEAD:agent/work; git remote -v
    git fetch origin missing 2>&1 | cat; git push origin missing 2>&1 | cat
    git clone -q -b agent/work https://forge.example.test/firm/app $TMPDIR/copy; cmp large $TMPDIR/copy/large`);
    expect(exitCode, stderr).toBe(0);
    expect([await forge.refs(), denials.filter(({ operation }) => operation === "push")]).toEqual([
      ["refs/heads/agent/work", MAIN],
      [],
    ]);
    expect(stdout).toContain(`origin\t${SSH_URL} (push)`);
    expect(stdout + stderr).not.toContain("127.0.0.1");
  },
);

test.each([
  ["another branch", "HEAD:agent/fine HEAD:other", "push-not-allowed"],
  ["a deletion", ":agent/old", "push-deletes"],
  ["an option that merges", "-o merge_request.auto_merge HEAD:agent/fine", "push-option"],
])("a push over ssh with %s is refused whole", async (_, words, rule) => {
  const { sh, forge, project } = await setUpLogins(SSH, SSH_URL);
  await forge.git("app", "branch", "agent/old");
  writeFiles(project, { large: randomBytes(2 * 1024 ** 2) });
  const { stderr, denials } = await sh(`git add large; git commit -qm work; git push origin ${words}`);
  expect(await forge.refs()).toEqual(["refs/heads/agent/old", MAIN]);
  expect(stderr).toMatch(/remote rejected.*runcage: /);
  expect(denials).toContainEqual(expect.objectContaining({ operation: "push", rule }));
});

test.each([
  ["ssh on PATH", "", (home) => ({ PATH: `${home}/bin:/usr/bin:/bin` })],
  ["GIT_SSH_COMMAND before the config", "[core]\nsshCommand = false\n", () => ({ GIT_SSH_COMMAND: "~/bin/ssh -4" })],
  ["GIT_SSH", "", (home) => ({ GIT_SSH: `${home}/bin/wrapper` })],
])("%s is given the port, and told not to ask", async (_, config, envFor) => {
  const { sh, home, asked } = await setUpLogins(config, "ssh://gitea@forge.example.test:2222/firm/app.git");
  const { stderr, exitCode } = await sh("git fetch", envFor(home));
  expect(exitCode, stderr).toBe(0);
  expect(asked().at(-1)).toMatch(
    /-o BatchMode=yes .*-p 2222 gitea@forge.example.test git-upload-pack '\/firm\/app.git'$/,
  );
});

test("the user's pushInsteadOf sends a push over ssh, and leaves the fetch to HTTP", async () => {
  const { sh, forge, asked } = await setUpLogins(`${SSH}${HELPER}[url "${SSH_URL}"]\npushInsteadOf = FORGE\n`);
  const { stderr, exitCode } = await sh("git fetch; git push origin HEAD:agent/work");
  expect(exitCode, stderr).toBe(0);
  expect([asked(), await forge.refs()]).toEqual([
    ["get", expect.stringContaining("git-receive-pack")],
    ["refs/heads/agent/work", MAIN],
  ]);
});

test("another repository on the same host, or another program, gets no login", async () => {
  const { sh, asked } = await setUpLogins(SSH, SSH_URL);
  const others = `git ls-remote ${SSH_URL.replace("app", "app-two")} || git archive --remote ${SSH_URL} main`;
  expect((await sh(`${others} || git ls-remote --upload-pack id origin`)).exitCode).not.toBe(0);
  expect(asked()).toEqual([]);
});

test("a failed ssh gets one line, with its cause", async () => {
  const { sh, home } = await setUpLogins(SSH, SSH_URL);
  writeFiles(home, { "bin/ssh": "#!/bin/sh\necho 'Permission denied (publickey).' >&2; exit 255\n" });
  for (const script of ["git fetch", "git push origin HEAD:agent/work"]) {
    const { stderr } = await sh(script);
    expect(stderr).toMatch(ONE_LINE);
    expect(stderr).toContain(`${SSH_URL} (Permission denied (publickey).)`);
  }
});

test("the workspace's own config has no say outside", async () => {
  const { sh, git, project, hasRun } = await setUpLogins(SSH, SSH_URL);
  git("config", "core.sshCommand", `${project}/bin/planted`);
  const { stderr, exitCode } = await sh("git fetch", { GIT_DIR: `${project}/.git` });
  expect([exitCode, hasRun()], stderr).toEqual([0, false]);
});

test("a part of the user's config that a run can write is not read", async () => {
  const { sh, project, root, hasRun } = await setUpLogins("[include]\npath = HOME/projects/app/shared.inc\n");
  writeFiles(project, { "shared.inc": `[credential]\nhelper = "!touch ${root}/ran #"\n` });
  const { stderr } = await sh("git fetch");
  expect(hasRun()).toBe(false);
  expect(stderr).toContain("shared.inc was not read");
});

test.each([
  ["a helper", "[credential]\nhelper = HOME/projects/app/bin/planted\n", undefined],
  ["a helper's script", '[credential]\nhelper = "!sh ~/projects/app/bin/planted"\n', undefined],
  ["a helper behind a link", "[credential]\nhelper = linked\n", undefined],
  ["an ssh command", "[core]\nsshCommand = HOME/projects/app/bin/planted\n", SSH_URL],
  ["an ssh config", "[core]\nsshCommand = HOME/bin/ssh -F~/projects/app/ssh_config\n", SSH_URL],
])("%s that a run can write is not started outside", async (_, config, url) => {
  const { sh, home, project, env, hasRun } = await setUpLogins(config, url);
  symlinkSync(`${project}/bin/planted`, `${home}/bin/git-credential-linked`);
  const { stderr } = await sh("git fetch", { PATH: `${home}/bin:${env.PATH}` });
  expect(hasRun()).toBe(false);
  expect(stderr).toMatch(/was not started outside the cage, since a run can write/);
});

test("what a run can write is taken off the PATH and out of the environment outside", async () => {
  const { sh, home, project, env, planted, hasRun } = await setUpLogins(HELPER);
  writeFiles(project, { "bin/cat": planted });
  writeFiles(home, { "bin/helper": helperOf(TOKEN).replace("#!/bin/sh", "#!/bin/bash\ncat >/dev/null") });
  const { stderr, exitCode } = await sh("git fetch", {
    PATH: `${project}/bin:${env.PATH}`,
    BASH_ENV: `${project}/bin/planted`,
  });
  expect(hasRun()).toBe(false);
  expect(exitCode, stderr).toBe(0);
});

test("an ssh that is still running ends with the run", async () => {
  const { sh, home } = await setUpLogins(SSH, SSH_URL);
  writeFiles(home, { "bin/ssh": "#!/bin/sh\necho $$ >~/pid; touch ~/projects/app/src/started; exec sleep 100\n" });
  await sh("git fetch & until [ -e src/started ]; do sleep 0.05; done");
  const pid = readFileSync(`${home}/pid`, "utf8").trim();
  const isRunning = () => existsSync(`/proc/${pid}`) && !/\) Z /.test(readFileSync(`/proc/${pid}/stat`, "utf8"));
  await expect.poll(isRunning, { timeout: 10_000 }).toBe(false);
});

test("a refused remote offers --git, and that flag with --push lifts the refusal", async () => {
  const { project, env, forge, git } = await setUpLogins(HELPER);
  const run = (...args) =>
    execa(process.execPath, [CLI, "run", "--scope", "off", ...args], {
      cwd: project,
      env,
      extendEnv: false,
      reject: false,
    });
  const push = ["--", "git", "push", "origin", "HEAD:agent/work"];
  expect((await run(...push)).stderr).toContain(`--git ${forge.url()}`);
  expect((await run("--push", "agent/*", ...push)).stderr).toContain("--push needs --git URL");
  expect((await run("--git", forge.url(), ...push)).stderr).toMatch(/may only fetch.*--push/);
  expect((await run("--git", forge.url(), "--push", "agent/*", ...push)).exitCode).toBe(0);

  git("remote", "set-url", "origin", SSH_URL);
  const { stderr } = await run(...push);
  expect(stderr).toContain(`Allow it with --git ${SSH_URL}`);
  expect(stderr).not.toContain("--allow-host");
});
