import { spawnSync } from "node:child_process";
import { mkdtempSync, readFileSync, renameSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { furnish, warningOf } from "../../support/access.js";
import { CLI, rounds, setUp } from "../../support/cage.js";
import { makeHome, writeFiles } from "../../support/home.js";
import { seededRandom } from "../../support/random.js";

const FILES = [
  ...[
    "~/other/README",
    "~/other/.env",
    "~/other/.envrc",
    "~/other/.git/HEAD",
    "~/other/.aws/x",
    "~/.cache/x",
    "~/scripts/x",
  ],
  ...["src/test.key", "src/odd [1].key", "web/secrets/db", "web/.envrc", ".envrc.local", "linked/data"],
];
const LINKS = { symlinks: { "src/link.key": "linked/data" }, hardLinks: { "linked/twin": "src/test.key" } };
const TARGETS = [
  ...FILES,
  ...[
    "~/notes/todo.txt",
    "~/notes/new",
    "~/notes/.envrc",
    "~/notes/.env",
    "~/notes",
    "~/other/.git/config",
    "~/new",
    "~/.netrc",
  ],
  ...[
    ".env",
    ".env.local",
    ".envrc",
    ".git/config",
    ".git",
    "services",
    "web",
    "linked/twin",
    "/var/tmp/runcage-absent/x",
  ],
];
const ATTEMPTS = ['cat "$0"', 'echo x >> "$0"', 'mv "$0" "$0.moved"', 'chmod 700 "$0"', 'rm -d "$0"'];

function attempt(place, flags, script, target) {
  const report = join(place.root, "report.json");
  const path = target.replace(/^~/, place.home);
  const args = [CLI, "run", "--scope", "off", "--report", report, ...flags, "--", "sh", "-c", script, path];
  const { status, stderr } = spawnSync(process.execPath, args, {
    cwd: place.project,
    env: place.env,
    encoding: "utf8",
  });
  return { status, stderr, denials: JSON.parse(readFileSync(report, "utf8")).denials };
}

const pairs = TARGETS.flatMap((target) => ATTEMPTS.map((script) => [script, target]));
const random = seededRandom(1);
const drawn = process.env.RUNCAGE_TEST_SEEDS ? pairs : Array.from({ length: rounds(12) }, () => random.pick(pairs));

test.each(drawn)("the flags offered for %s on %s lift that refusal", (script, target) => {
  const place = furnish(makeHome(), { files: FILES, ...LINKS });
  for (const { operation, target: path, remedy } of attempt(place, [], script, target).denials) {
    expect(remedy.text).toMatch(/\w{3}/);
    if (remedy.flags.length === 0) continue;
    const again = attempt(place, remedy.flags, script, target);
    expect(again.status, again.stderr).not.toBe(125);
    expect(again.denials, remedy.text).not.toContainEqual(expect.objectContaining({ operation, target: path }));
  }
});

test.each([
  ['cat "$0"', "~/notes/todo.txt", ["--read", "~/notes/todo.txt"]],
  ['cat "$0"', "~/other/.env", ["--read", "~/other/.env", "--not-secret", "~/other/.env"]],
  ['echo x >> "$0"', "~/notes/new", ["--write", "~/notes"]],
  ['echo x >> "$0"', "~/other/.git/HEAD", ["--write", "~/other"]],
  ['echo x >> "$0"', ".envrc", ["--no-protect-startup"]],
  ['cat "$0"', "linked/twin", ["--not-secret", "~/projects/app/src/test.key"]],
  ['cat "$0"', "linked/data", ["--not-secret", "~/projects/app/src/link.key"]],
  ['mv "$0" moved', "services", ["--not-secret", "~/projects/app/services/api/.env"]],
])("%s on %s works with the flags that its refusal offers", (script, target, expected) => {
  const place = furnish(makeHome(), { files: FILES, ...LINKS });
  const flags = attempt(place, [], script, target).denials.flatMap(({ remedy }) => remedy.flags);
  expect(flags).toEqual(expected.map((flag) => flag.replace(/^~/, place.home)));
  expect(attempt(place, flags, script, target).status).toBe(0);
});

test("a program is offered with its installation, so that one flag is enough", () => {
  const place = makeHome();
  const tool = `#!/bin/sh\ncat ${place.home}/python/lib/os.py\n`;
  writeFiles(place.home, { "python/lib/os.py": "", "python/bin/": "" });
  writeFileSync(`${place.home}/python/bin/python`, tool, { mode: 0o755 });
  const [{ remedy }] = attempt(place, [], '"$0"', "~/python/bin/python").denials;
  expect(remedy.flags).toEqual(["--read", `${place.home}/python`]);
  expect(attempt(place, remedy.flags, '"$0"', "~/python/bin/python").status).toBe(0);
});

test("a directory that cannot move names the hole in it, and nothing is offered for a credential", async () => {
  const { sh, home } = await setUp();
  const { denials } = await sh(`mv services moved; mv .git aside; cat ${home}/.netrc`);
  const remedyOf = (ending) => denials.find(({ target }) => target.endsWith(ending)).remedy;
  expect(remedyOf("/services").text).toMatch(/services\/api\/\.env, which has a secret's name/);
  expect(remedyOf("/.git").text).toMatch(/\.git\/(config|hooks)/);
  expect(remedyOf("/.netrc")).toEqual({ text: "It is a place for credentials. No flag opens it.", flags: [] });
});

test("harmless refusals are marked, and any number of them leaves room for the cause", async () => {
  const place = furnish(await setUp(), { files: ["~/notes/__pycache__/"] });
  const { denials } = await place.sh(
    `cd ${place.home}/notes; for i in $(seq 200); do : > __pycache__/$i.pyc; done; echo 0 > /proc/self/coredump_filter; : > cause`,
  );
  expect(denials.filter(({ harmless }) => !harmless).map(({ target }) => target)).toEqual([
    join(place.home, "notes/cause"),
  ]);
  expect(denials.length).toBeGreaterThan(1);
});

test("a look into another JVM's file in /tmp is harmless, and one into any other file there is not", async () => {
  const { sh } = await setUp();
  const directories = ["/tmp/hsperfdata_", "/tmp/runcage-test-"].map((prefix) => mkdtempSync(prefix));
  onTestFinished(() => directories.forEach((directory) => rmSync(directory, { recursive: true })));
  const files = directories.map((directory) => join(directory, "1"));
  for (const file of files) writeFileSync(file, "");
  const { denials } = await sh(`cat ${files.join(" ")}`);
  expect(denials.map(({ target, harmless }) => [target, harmless])).toEqual([
    [files[0], true],
    [files[1], undefined],
  ]);
});

test("git stash meets no refusal, as a directory with something in it cannot be removed uncaged either", async () => {
  const place = await setUp();
  const stashed = await place.sh("echo x >> README; git stash -q && git stash pop -q && ! rmdir services");
  expect(stashed).toMatchObject({ ok: true, denials: [], stderr: expect.stringContaining("not empty") });
  const { denials } = await place.sh("mkdir .vscode; rmdir .vscode");
  expect(denials).toMatchObject([{ operation: "remove", rule: "startup-file" }]);
});

test("a write at the top of the user's home is pointed to the run's own", async () => {
  const { sh, home } = await setUp();
  const { denials } = await sh(`mkdir ${home}/new`);
  expect(denials).toMatchObject([{ remedy: { text: expect.stringContaining("the run's own $HOME"), flags: [] } }]);
});

test("a .git that is a link out of the workspace gets a warning whose remedy works", async () => {
  const place = await setUp();
  const moved = join(place.home, "app.git");
  renameSync(join(place.project, ".git"), moved);
  symlinkSync(moved, join(place.project, ".git"));
  const refused = await place.sh("git status");
  expect(refused.ok).toBe(false);
  expect(warningOf(refused, "GIT_DIRECTORY_CLOSED")).toContain(`--add-dir ${moved}`);
  expect(attempt(place, ["--add-dir", moved], "git commit -q --allow-empty -m inside", "")).toMatchObject({
    status: 0,
    stderr: "",
  });
});

test("a remedy quotes the run's text for a shell", async () => {
  const { cage, home } = furnish(await setUp(), { files: ["~/notes/$(it's)"] });
  const [{ remedy }] = (await cage.run(["cat", `${home}/notes/$(it's)`])).denials;
  expect(remedy.text).toContain(`--read '${home}/notes/$(it'\\''s)'`);
});

test("a leftover in /tmp that is in a run's way gets a remedy that works", async () => {
  const { sh } = await setUp();
  const leftover = mkdtempSync("/tmp/runcage-test-");
  onTestFinished(() => rmSync(leftover, { recursive: true, force: true }));
  const script = `rm -rf ${leftover}; mkdir ${leftover}`;
  const { ok, denials } = await sh(script);
  expect([ok, denials[0].remedy.text]).toEqual([false, expect.stringContaining("remove it outside the cage")]);
  rmSync(leftover, { recursive: true });
  expect(await sh(script)).toMatchObject({ ok: true, denials: [] });
});
