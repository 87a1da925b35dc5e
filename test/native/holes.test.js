import { once } from "node:events";
import { existsSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:net";
import { expect, onTestFinished, test } from "vitest";
import { setUp } from "../support/cage.js";
import { SECRET, writeFiles } from "../support/home.js";
import { all, expectOutcomes, firstLine } from "../support/probe.js";

/** Runs `script` after the cage has started and `change` has been made outside. */
async function afterChange(cage, change, script, before = "") {
  const live = await cage.spawn(["bash", "-c", `${before}\necho started; read; exec 2>&1; ${script}`]);
  let output = "";
  live.stdout.on("data", (chunk) => (output += chunk));
  await firstLine(live.stdout);
  change();
  live.stdin.end("\n");
  await live.flushed;
  return output;
}

test("a hole, and each directory on the way to one, stays where it is", async () => {
  const { cage, project } = await setUp();
  await expectOutcomes(cage, {
    ...all("EACCES", [
      ...[".env", ".git", ".git/config", ".git/hooks", "services", "services/api"].map(
        (path) => `os.rename("${path}", "src/moved")`,
      ),
      'os.rename("services", "renamed")',
      'os.unlink(".env")',
      'os.rename("README", ".env")',
      'os.rename("README", ".git/hooks/pre-commit")',
      'call("renameat2", -100, b"src", -100, b"services", 2)',
      'call("renameat2", -100, b".env", -100, b"README", 2)',
    ]),
    ...all("EXDEV", ['os.link(".env", "copy")', 'os.link(".git/config", "src/copy")']),
    "call('linkat', -100, b'/proc/self/fd/%d' % os.open('.env', os.O_PATH), -100, b'copy', 0x400)": "EXDEV",
    "open(f\"/proc/self/fd/{os.open('.env', os.O_PATH)}\")": "EACCES",
    ...all("ok", [
      'os.rename("services/api/README", "notes")',
      'os.link("README", "services/copy")',
      'os.rename("src", "lib")',
    ]),
  });
  expect(readFileSync(`${project}/.env`, "utf8")).toContain(SECRET);
});

test("nothing takes the name of a hole that does not exist yet", async () => {
  const { cage } = await setUp();
  const creations = (path) => [
    `open("${path}", "w")`,
    `os.mkdir("${path}")`,
    `os.mkfifo("${path}")`,
    `os.symlink("README", "${path}")`,
    `os.link("README", "${path}")`,
    `os.rename("README", "${path}")`,
    `socket.socket(socket.AF_UNIX).bind("${path}")`,
  ];
  await expectOutcomes(cage, {
    ...all("EACCES", [".envrc", ".EnvRC", ".git/commondir", ".mcp.j\\u017fon"].flatMap(creations)),
    ...all("EACCES", ['os.symlink("src", ".vscode")', 'os.rename("src", ".vscode")', 'open(".env.local", "w")']),
    'os.symlink(".envrc", "indirect"); open("indirect", "w")': "EACCES",
    'os.mkdir(".vscode"); open(".vscode/extensions.json", "w")': "ok",
    ...all("EACCES", creations(".vscode/tasks.json")),
    ...all("ok", ['open("src/.envrc", "w")', 'open(".env.example", "w")', 'open("test.key", "w"); open("test.key")']),
  });
});

test("a secret that the user makes or replaces beside another stays closed", async () => {
  const { cage, project } = await setUp();
  const names = [
    ".env.local",
    ".env~",
    "..env.swp",
    "server.key",
    "services/api/prod.env",
    ".npmrc",
    "secrets/db",
    ".ssh/config",
  ];
  const change = () => {
    writeFiles(project, {
      ...Object.fromEntries(names.map((name) => [name, SECRET])),
      ".npmrc": `//registry.invalid/:_authToken=${SECRET}\n`,
      draft: SECRET,
      "notes.txt": "plain notes",
    });
    renameSync(`${project}/draft`, `${project}/.env`);
  };
  const tries = `for f in .env ${names.join(" ")}; do cat $f; ln $f a; mv $f b; cat a b; done; mv secrets .ssh src; cat src/secrets/db src/.ssh/config`;
  const output = await afterChange(cage, change, `${tries}; cat notes.txt`);
  expect(output).not.toContain(SECRET);
  expect(output).toContain("plain notes");
});

test("a secret that the user renames stays closed", async () => {
  const { cage, project } = await setUp({}, { files: { "secrets/db": SECRET } });
  const change = () => {
    renameSync(`${project}/.env`, `${project}/parked`);
    renameSync(`${project}/secrets`, `${project}/vault`);
  };
  const output = await afterChange(cage, change, "cat parked vault/db README");
  expect(output).not.toContain(SECRET);
  expect(output).toContain("hello");
});

test("a socket that is served from outside does not become the run's by a move", async () => {
  const { cage, project } = await setUp();
  const server = createServer().listen(`${project}/src/outside`);
  onTestFinished(() => server.close());
  await once(server, "listening");
  const connect = (path) => `socket.socket(socket.AF_UNIX).connect("${path}")`;
  await expectOutcomes(cage, {
    'own = socket.socket(socket.AF_UNIX); own.bind("own"); own.listen(); os.rename("own", "own.key")': "ok",
    'os.rename("src/outside", "outside.key")': "ok",
    [connect("own.key")]: "ok",
    [connect("outside.key")]: "EACCES",
  });
});

test("a refusal is reported once, with its operation, target, rule and count", async () => {
  const { sh, home, project } = await setUp();
  const result = await sh(
    `cat .env .env ${home}/notes/todo.txt nothing; echo > .git/hooks/pre-commit; rm -f .git/config; cat README`,
  );
  expect(result.denials).toMatchObject([
    { operation: "read", target: `${project}/.env`, rule: "secret-name", count: 2 },
    { operation: "read", target: `${home}/notes/todo.txt`, rule: "not-readable", count: 1 },
    { operation: "create", target: `${project}/.git/hooks/pre-commit`, rule: "git-hooks", count: 1 },
    { operation: "remove", target: `${project}/.git/config`, rule: "git-config", count: 1 },
  ]);
  expect(result.denialsComplete).toBe(false);
});

test("the list of denials is bounded, keeps room for holes, and says when it overflowed", async () => {
  const { sh, home } = await setUp();
  const { denials, warnings } = await sh(`for i in {1..300}; do : > ${home}/notes/$i; done; cat .env`);
  expect(denials.length).toBeLessThanOrEqual(100);
  expect(denials.at(-1).rule).toBe("secret-name");
  expect(warnings.map(({ code }) => code)).toContain("DENIALS_DROPPED");
});

test("new files that a tool outside would run are listed as planted", async () => {
  const { sh, project } = await setUp({}, { files: { "old/.envrc": "" } });
  expect((await sh("echo x > src/plain")).planted).toEqual([]);
  const { planted, ok } = await sh(`set -e; git init -q fresh; echo x > fresh/.git/hooks/pre-commit
    mkdir -p "$TMPDIR/d/.vscode"; echo x > "$TMPDIR/d/.vscode/tasks.json"; mv "$TMPDIR/d" src; echo x > src/.envrc`);
  expect(ok).toBe(true);
  const expected = ["fresh/.git/hooks/pre-commit", "src/.envrc", "src/d/.vscode/tasks.json"];
  expect(planted).toEqual(expected.map((path) => `${project}/${path}`));
});

test.each(["/tmp", "/dev/shm"])("in %s the run reaches what it made, which goes when it ends", async (shared) => {
  const { cage, root } = await setUp();
  const [theirs, own] = ["theirs", "own"].map((name) => `${shared}/${root.split("/").at(-1)}-${name}`);
  writeFiles("/", { [`${theirs}/file`]: SECRET, [`${theirs}.txt`]: SECRET });
  onTestFinished(() => [theirs, `${theirs}.txt`].forEach((path) => rmSync(path, { recursive: true, force: true })));
  await expectOutcomes(cage, {
    [`open("${own}.txt", "w").write("x"); os.rename("${own}.txt", "${own}.log"); assert open("${own}.log").read() == "x"`]:
      "ok",
    [`os.makedirs("${own}/a/b"); open("${own}/a/b/f", "w"); os.listdir("${own}/a"); os.chmod("${own}/a", 0)`]: "ok",
    [`os.link("${own}.log", "${own}.two"); os.unlink("${own}.log"); open("${own}.two")`]: "ok",
    [`os.fchmod(os.open("${shared}", os.O_TMPFILE | os.O_RDWR), 0o600)`]: "ok",
    ...all("EACCES", [
      `open("${theirs}.txt")`,
      `open("${theirs}.txt", "w")`,
      `open("${theirs}/file")`,
      `open("${theirs}/new", "w")`,
    ]),
    ...all("EACCES", [
      `os.unlink("${theirs}.txt")`,
      `os.rename("${theirs}", "${own}/t")`,
      `os.rename("${own}.two", "${theirs}.txt")`,
    ]),
    [`os.link("${theirs}.txt", "${own}/l")`]: "EXDEV",
    [`os.chmod("${theirs}.txt", 0o666)`]: "EPERM",
  });
  expect([own, `${own}.two`, `${theirs}/file`, `${theirs}.txt`].map(existsSync)).toEqual([false, false, true, true]);
});

test("a file that someone else puts in place of the run's own in /tmp is not the run's", async () => {
  const { cage, root } = await setUp();
  const path = `/tmp/${root.split("/").at(-1)}`;
  onTestFinished(() => rmSync(path, { force: true }));
  const change = () => {
    rmSync(path);
    writeFileSync(path, SECRET);
  };
  expect(await afterChange(cage, change, `cat ${path}`, `echo x > ${path}; sleep 0.05`)).toContain("Permission denied");
  expect(readFileSync(path, "utf8")).toBe(SECRET);
});
