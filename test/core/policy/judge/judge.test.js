import { once } from "node:events";
import { readdirSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { gitRunner } from "../../../../src/core/enforce/caged-git.js";
import { NAME } from "../../../../src/core/helper/walk.js";
import { loadPolicyData } from "../../../../src/core/policy/data.js";
import { Judge } from "../../../../src/core/policy/judge/judge.js";
import { loadLifter } from "../../../../src/core/policy/not-secret.js";
import { crontabFor } from "../../../../src/core/policy/startup/crontab.js";
import { surveyAreas } from "../../../../src/core/policy/survey/areas.js";
import { cageIn } from "../../../support/cage.js";
import { makeHome, SECRET, writeFiles } from "../../../support/home.js";
import { settingsFor } from "../support.js";

const TOKEN = `ghp_${"MADEUP".repeat(6)}`;
const OTHER_TOKEN = `ghp_${"SECOND".repeat(6)}`;
const BODY = "b3BlbnNzaC1rZXk".repeat(4);
const KEY = `-----BEGIN OPENSSH PRIVATE KEY-----\n${BODY}\n-----END OPENSSH PRIVATE KEY-----\n`;

const read = ({ project }, name) => readFileSync(join(project, name), "utf8");

function project({ committed = {}, files = {}, config = {} }) {
  const place = makeHome();
  writeFiles(place.project, committed);
  place.git("add", "-A");
  place.git("commit", "-qm", "start", "--allow-empty");
  writeFiles(place.project, files);
  return cageIn(place, { dotenv: {}, ...config });
}

/** Has a run do `before`, then lets the user write files, and then has the run do `after`. */
async function withUserMeanwhile(place, { before = "true", files, after = "true" }) {
  const live = await place.cage.spawn(["bash", "-c", `${before}; echo done; read line; ${after}`]);
  await once(live.stdout, "data");
  writeFiles(place.project, files);
  live.stdin.end("go\n");
  return live.result;
}

function isStored({ settings }, text) {
  const entries = readdirSync(`${settings.stateDir}/snapshots`, { recursive: true, withFileTypes: true });
  return entries.some((entry) => entry.isFile() && readFileSync(join(entry.parentPath, entry.name)).includes(text));
}

test("a file with a token serves without it, and a private key under any name is closed", async () => {
  const files = { "a/b/c/notes.txt": `one ${TOKEN} two\n`, deploy_key: KEY, "a/plain.txt": "plain\n" };
  const { sh } = await project({ files });
  const { stdout, denials } = await sh("cat a/plain.txt a/b/c/notes.txt deploy_key | grep .");
  expect(stdout, "a secret was read").toBe("plain\none  two\n");
  expect(denials).toContainEqual(expect.objectContaining({ rule: "secret-content" }));
});

test("no run harms a file with a token, and git stores neither it nor its stand-in", async () => {
  const text = `stage: dev\ntoken: ${TOKEN}\n`;
  const place = await project({ files: { "app.yml": text } });
  const { stdout } = await place.sh(`echo x >> app.yml; echo x > app.yml; sed -i s/dev/prod/ app.yml; rm -f app.yml
    echo x > new; mv new app.yml; git add -f app.yml; git stash -qu; git clean -qfdx; echo x > other; git add -A
    git commit -qm work; git cat-file --batch-all-objects --batch | grep -ac stage:; git ls-tree --name-only HEAD other`);
  expect([stdout, read(place, "app.yml")]).toEqual(["0\nother\n", text]);
});

test("notSecret opens a file with a token", async () => {
  const { sh } = await project({ files: { "a.txt": TOKEN, "b.txt": TOKEN }, config: { notSecret: ["a.txt"] } });
  expect((await sh("cat a.txt b.txt")).stdout).toBe(TOKEN);
});

test("committed keys are ordinary in project, also behind a link, and closed in tools", async () => {
  const place = makeHome();
  writeFiles(place.project, { "test/key.pem": KEY, "test/host": KEY });
  symlinkSync("host", join(place.project, "test/id_rsa"));
  place.git("add", "-A");
  place.git("commit", "-qm", "keys");
  const script = `cd ${place.project}; cat test/key.pem test/id_rsa`;
  const { stdout, warnings } = await (await cageIn(place)).sh(script);
  expect(stdout, "a committed key is closed").toBe(KEY + KEY);
  expect(warnings.map(({ code }) => code)).not.toContain("SECRET_TRACKED");
  const tools = await cageIn(place, { profile: "tools", writeAllowlist: [place.project] });
  expect((await tools.sh(script)).stdout, "tools reads a key").toBe("");
});

test("what the user saves in a committed directory of secrets is closed, during the run and after", async () => {
  const place = await project({ committed: { "secrets/README": "empty\n" } });
  const script = "cat README secrets/db.txt";
  await withUserMeanwhile(place, { files: { "secrets/db.txt": SECRET }, after: `${script} > seen` });
  expect(read(place, "seen")).toBe("hello\n");
  expect((await place.sh(script)).stdout).not.toContain(SECRET);
});

test("a file that is listed under secrets is closed, whoever wrote it", async () => {
  const place = makeHome();
  const paths = ["listed.env", "open.env"].map((name) => join(place.project, name));
  writeFiles(place.project, { "listed.env": "A=1\n", "open.env": "A=1\n" });
  const settings = settingsFor(place, { secrets: [paths[0]] });
  const { site, holes } = surveyAreas(settings, loadPolicyData(), await crontabFor(settings));
  const judge = new Judge(site, holes, gitRunner({ hostEnv: {} }), await loadLifter(site));
  judge.noteWritten(paths[0], Buffer.from("A=1\n"));
  const verdicts = await Promise.all(paths.map((path) => judge.verdict(path, NAME.secret)));
  expect(verdicts, "it is not closed").toEqual([{ kind: "closed", rule: "secret-setting" }, { kind: "ordinary" }]);
});

test("a committed file with a made-up token may be edited, but a new token in it is a secret", async () => {
  const committed = { "a.yml": `a: ${TOKEN}\n`, "b.yml": `a: ${TOKEN}\n` };
  const files = { "a.yml": `a: ${TOKEN}\nb: 1\n`, "b.yml": `a: ${TOKEN}\nb: ${OTHER_TOKEN}\n` };
  const { stdout } = await (await project({ committed, files })).sh("cat a.yml b.yml");
  expect(stdout).toContain(files["a.yml"]);
  expect(stdout, "the new token was read").not.toContain(OTHER_TOKEN);
});

test("what a run wrote is there for the next run, until the user fills it in", async () => {
  const place = await project({});
  await place.sh(`mkdir t; echo A=1 > t/app.env; echo "t = '${TOKEN}'" > t/test.py; printf %s '${KEY}' > t/host`);
  const next = await cageIn(place, { dotenv: {} });
  const { stdout } = await next.sh("cat t/app.env t/test.py t/host");
  expect(stdout, "the run's own files are closed").toBe(`A=1\nt = '${TOKEN}'\n${KEY}`);
  writeFiles(place.project, { "t/app.env": `A=${SECRET}\n`, "t/test.py": `t = '${OTHER_TOKEN}'\n` });
  expect((await next.sh("cat t/app.env t/test.py")).stdout, "the user's was read").not.toMatch(/SECRET|SECOND/);
});

test("a run that touches or copies what the user has just saved does not open it to the next run", async () => {
  const place = await project({ files: { "notes.txt": "nothing yet\n" } });
  const files = { "notes.txt": `${TOKEN}\n`, deploy_key: KEY, "made.json": `{"a":"${OTHER_TOKEN}"}` };
  const after = "echo more >> notes.txt; cp deploy_key copy; : >> deploy_key";
  await withUserMeanwhile(place, { before: "echo {} > made.json", files, after });
  const { stdout } = await place.sh("cat notes.txt deploy_key made.json README");
  expect(stdout).toContain("hello");
  expect([stdout.includes(TOKEN), stdout.includes(BODY)], "a secret was laundered").toEqual([false, false]);
  expect(stdout, "a pasted token was laundered").not.toContain(OTHER_TOKEN);
});

test("neither a forged index nor a crowd of files opens a secret to the next run", async () => {
  const place = await project({ files: { "a/deploy": KEY } });
  await place.sh(`git update-index --add --cacheinfo 100644,$(git rev-parse HEAD:README),a/deploy; git commit -qm forged
    for d in 0 b c d e f g h i j k l; do mkdir $d; for n in $(seq 550); do echo > $d/$n; done; done
    for n in $(seq 3000); do echo > a/$n; done`);
  expect((await place.sh("cat a/deploy README")).stdout, "the key was read").toBe("hello\n");
});

test("a settings file that is only staged is looked at", async () => {
  const place = await project({ files: { ".tool": `${TOKEN} and more` } });
  place.git("add", ".tool");
  expect((await place.sh("cat .tool README")).stdout, "the token was read").not.toContain(TOKEN);
});

test("a toolchain's own settings are open, and the user's beside them are not", async () => {
  const place = makeHome();
  const files = { "bin/go": "", VERSION: "go1", "go.env": "GOTOOLCHAIN=auto\n", "my.env": SECRET };
  writeFiles(`${place.home}/sdk/go`, files);
  const { sh } = await cageIn(place, {}, { env: { GOROOT: `${place.home}/sdk/go` } });
  expect((await sh(`cat ${place.home}/sdk/go/*.env`)).stdout, "go.env is closed").toBe("GOTOOLCHAIN=auto\n");
});

test("git changes a config with a token, which keeps its value", async () => {
  const place = await project({});
  place.git("remote", "add", "origin", `https://dev:${SECRET}@forge.invalid/a.git`);
  const before = read(place, ".git/config");
  const result = await place.sh(`set -e; git remote add fork https://forge.invalid/b.git; git remote rename origin up
    git config user.name Other; git remote get-url up; git remote rename up origin; git remote remove fork`);
  expect([result.stdout, result.stderr], "git failed").toEqual(["https://dev:@forge.invalid/a.git\n", ""]);
  expect(JSON.stringify(result)).not.toContain(SECRET);
  expect(read(place, ".git/config").replace("[user]\n\tname = Other\n", "")).toBe(before);
  await place.sh("git remote set-url origin https://forge.invalid/c.git; git remote remove origin");
  expect(read(place, ".git/config"), "the token was lost").toContain(SECRET);
});

test("undo saves no secret that the user had or makes meanwhile, but what the run wrote", async () => {
  const place = await project({ committed: { "dev.env": "A=\n" }, files: { deploy_key: KEY }, config: { undo: true } });
  const files = { "a/b/c/late.py": `t = "${TOKEN}"`, "dev.env": `A=${SECRET}\n` };
  await withUserMeanwhile(place, { before: `echo ${OTHER_TOKEN} > test.py`, files });
  const stored = [BODY, TOKEN, SECRET, OTHER_TOKEN].map((text) => isStored(place, text));
  expect(stored, "a secret was saved").toEqual([false, false, false, true]);
});
