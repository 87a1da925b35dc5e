// The real ssh, sshd and gh. RUNCAGE_TEST_CURRENT_GIT names the directory in which gh and a current git lie.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { createServer } from "node:http";
import { connect } from "node:net";
import { describe, expect, onTestFinished, test } from "vitest";
import { listening, makeCertificate, serveTcp } from "../../../core/net/fixture.js";
import { IS_ISOLATED } from "../../../support/agent-clis.js";
import { GH_TOKEN, startGitHub } from "../../../support/github.js";
import { SYSTEM_PATH, writeFiles } from "../../../support/home.js";
import { PATIENCE_MS, projectWith } from "./support.js";

const bin = process.env.RUNCAGE_TEST_CURRENT_GIT;
if (!bin) throw new Error("Set RUNCAGE_TEST_CURRENT_GIT to a directory with gh and a current git, as .ci/run does.");
const PATH = `${bin}:${SYSTEM_PATH}`;

/** Runs a program outside the cage until the test ends, and resolves once it has said `ready`. */
async function daemon([command, ...args], env, ready) {
  const child = spawn(command, args, { env });
  const exited = once(child, "exit");
  onTestFinished(() => (child.kill(), exited));
  let log = "";
  for (const stream of [child.stdout, child.stderr]) stream.on("data", (chunk) => (log += chunk));
  await expect.poll(() => log, { timeout: 60_000 }).toContain(ready);
}

/** An sshd with the repository `app.git`, which the user's ssh config calls `work`. Their key has a passphrase. */
async function setUpSsh() {
  const project = projectWith({}, { PATH });
  const { home, env, outside } = project;
  const { server, port } = await serveTcp(() => {});
  await new Promise((resolve) => server.close(resolve));
  // ssh takes the home from the list of accounts, so both ends get a made-up one.
  writeFiles(home, {
    passwd: `dev:x:${process.getuid()}:${process.getgid()}::${home}:/bin/sh\n`,
    group: "",
    askpass: "#!/bin/sh\necho made-up\n",
    ".ssh/config": `Host work\nHostName 127.0.0.1\nPort ${port}\n`,
  });
  Object.assign(env, {
    LD_PRELOAD: "libnss_wrapper.so",
    NSS_WRAPPER_PASSWD: `${home}/passwd`,
    NSS_WRAPPER_GROUP: `${home}/group`,
  });
  await outside(`rm ~/.ssh/id_ed25519; chmod 600 ~/.ssh/config; git clone -q --bare . ~/app.git; git remote add origin work:app.git
    ssh-keygen -q -t ed25519 -N '' -f ~/host; ssh-keygen -q -t ed25519 -a 1 -N made-up -f ~/.ssh/id_ed25519`);
  const settings = [
    `AuthorizedKeysFile=${home}/.ssh/id_ed25519.pub`,
    "StrictModes=no",
    "PidFile=none",
    "ListenAddress=127.0.0.1",
    "AcceptEnv=GIT_PROTOCOL",
  ];
  const sshd = ["/usr/sbin/sshd", "-De", "-f/dev/null", `-h${home}/host`, `-p${port}`];
  await daemon([...sshd, ...settings.map((setting) => `-o${setting}`)], env, "listening");
  env.SSH_AUTH_SOCK = `${home}/agent`;
  await daemon(["ssh-agent", "-D", "-a", env.SSH_AUTH_SOCK], env, "Agent pid");
  return { ...project, port };
}

describe.runIf(IS_ISOLATED)("with the user's own login", { timeout: PATIENCE_MS }, () => {
  test("git goes through the user's ssh, config and agent to an sshd, and no question makes it wait", async () => {
    const { port, outside, inside } = await setUpSsh();
    const config = { git: { url: "work:app.git", push: ["agent/*"] } };
    const failure = () => inside("! git fetch 2>&1", config);
    expect(await failure()).toMatch(/^fatal: remote error: runcage: .*Host key verification failed.*\n$/);
    await outside(`echo "[127.0.0.1]:${port} $(cat ~/host.pub)" >~/.ssh/known_hosts`);
    expect(await failure()).toMatch(/^fatal: remote error: runcage: .*Permission denied.*\n$/);

    await outside("SSH_ASKPASS=~/askpass SSH_ASKPASS_REQUIRE=force ssh-add -q");
    const script = `exec 2>&1; git fetch; head -c 3000000 /dev/urandom >src/large; git add src; git commit -qm work
      git push -u origin HEAD:agent/work; ! git push origin HEAD:main; git clone -q work:app.git $TMPDIR/copy; ! ssh-add -l`;
    expect(await inside(script, config)).toMatch(
      /From work:app\n.*To work:app.git\n.*remote rejected.*push-not-allowed/s,
    );
    expect(await outside("git -C ~/app.git for-each-ref --format='%(refname:short) %(subject)'")).toBe(
      "agent/work work\nmain start\n",
    );

    const url = `ssh://dev@127.0.0.1:${port}/~/app.git`;
    expect(await inside(`git ls-remote ${url}`, { git: { url } })).toContain("refs/heads/agent/work");
  });

  test("gh opens, edits and comments on github.com, and cannot merge, approve, close or delete", async () => {
    const { home, env, outside, inside } = projectWith({}, { PATH });
    const { file, tls } = makeCertificate("api.github.com");
    const hub = await startGitHub({ tls });
    // The user's own proxy leads each tunnel to the mock.
    env.https_proxy = `http://127.0.0.1:${await tunnelTo(hub.port)}`;
    env.NODE_EXTRA_CA_CERTS = file;
    writeFiles(home, {
      ".config/gh/config.yml": 'version: "1"\n',
      ".config/gh/hosts.yml": `github.com:\n  user: dev\n  oauth_token: ${GH_TOKEN}\n`,
    });
    await outside("git remote add origin git@github.com:firm/app.git");
    const config = { git: { url: "git@github.com:firm/app.git", gh: true } };
    const options = { resolveHost: async () => [] };

    const allowed = `exec 2>&1; gh auth status; gh auth token; gh pr list; gh pr view 1; gh api repos/firm/app/pulls
      gh pr create --head agent/work --title Work --body Text --label bug; gh pr edit 1 --title Other --add-label bug
      gh pr comment 1 --body Hello; gh pr ready 1; gh pr review 1 --comment --body Fine
      gh issue create --title Fault --body Text; gh issue edit 1 --body More; gh issue comment 1 --body Hello; cat $RUNCAGE_DENIALS`;
    const output = await inside(allowed, config, options);
    expect(output).toContain("https://github.com/firm/app/pull/1");
    expect(output).not.toMatch(/^connect /m);
    const made = [
      "createPullRequest",
      "updatePullRequest",
      "addComment",
      "addPullRequestReview",
      "createIssue",
      "updateIssue",
    ];
    expect(hub.writes).toEqual(expect.arrayContaining(made));

    hub.writes.length = 0;
    const refused = [
      "pr merge 1 --squash",
      "pr merge 1 --auto --merge",
      "pr review 1 --approve",
      "pr close 1",
      "issue delete 1 --yes",
      "repo edit --description Other",
      "repo delete firm/app --yes",
      "issue comment 1 -R firm/other --body Hello",
      "api repos/firm/app/issues/2/comments -f body=Redirected",
      "api repos/firm/app/logs",
    ];
    const said = await inside(
      refused.map((words) => `if gh ${words} 2>&1; then exit 1; fi`).join("\n"),
      config,
      options,
    );
    expect([hub.writes, said.match(/runcage: /g).length], said).toEqual([
      [],
      expect.toSatisfy((count) => count >= refused.length),
    ]);
    expect(said).toContain("--allow-host logs.example.test:443");
  });
});

async function tunnelTo(port) {
  const server = createServer().on("connect", (_, socket) => {
    const far = connect(port, "127.0.0.1", () => socket.write("HTTP/1.1 200 OK\r\n\r\n"));
    socket.pipe(far.on("error", () => {})).pipe(socket);
  });
  return (await listening(server)).port;
}
