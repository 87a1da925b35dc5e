import { execFileSync } from "node:child_process";
import { readdirSync, readFileSync, statSync } from "node:fs";
import { expect, test } from "vitest";
import { NO_PRELOAD, cageIn, rounds, setUp } from "../support/cage.js";
import { makeHome, scratch, SECRET, writeFiles } from "../support/home.js";
import { expectOutcomes, python } from "../support/probe.js";

async function succeeds(sh, script, options) {
  const result = await sh(`set -e\n${script}`, options);
  expect(result.ok, `${result.stderr} ${JSON.stringify(result.denials)}`).toBe(true);
  return result.stdout;
}

test("files are made, edited, moved and removed beside a secret", async () => {
  const { sh, project } = await setUp();
  const script = `umask 027; echo x > a; mv a b; sed -i s/hello/hi/ README; mkdir -p d/e; cp -a src/main.c d/e; mv d f
    mkdir src/sub; echo y > src/sub/file; mv src/sub sub; cat sub/file; tar cf a.tar f; rm -r f; tar xpf a.tar; stat -c %a b f`;
  expect(await succeeds(sh, script)).toBe("y\n640\n750\n");
  expect(readFileSync(`${project}/README`, "utf8")).toBe("hi\n");
});

test("git commits as the user, stashes, collects garbage, and makes repositories below the root", async () => {
  const { sh, git } = await setUp({}, { files: { "unignored.key": SECRET } });
  await succeeds(
    sh,
    `echo x > new; git add -A; git commit -qm change; git checkout -qb topic; echo x >> README; touch n
    git stash -uq; git stash pop -q; git gc -q; git fsck; git worktree add -q side; git init -q fresh; git clone -q . vendor/copy`,
  );
  expect(git("log", "-1", "--format=%an %s", "--name-only")).toBe("Dev change\n\nnew");
});

test("git commits in a linked worktree, and in a submodule from above and from within", async () => {
  const place = makeHome();
  place.git("clone", "-q", ".", "../library");
  place.git("-c", "protocol.file.allow=always", "submodule", "-q", "add", `${place.home}/projects/library`, "library");
  place.git("commit", "-qm", "submodule");
  place.git("worktree", "add", "-q", "../side");
  const commit = (name) =>
    `echo x > ${name}; git add ${name}; git commit -qm ${name}; ! git config core.pager less 2>/dev/null`;
  await succeeds((await cageIn(place, {}, { cwd: `${place.home}/projects/side` })).sh, commit("side"));
  await succeeds((await cageIn(place)).sh, `cd library; ${commit("above")}`);
  await succeeds((await cageIn(place, {}, { cwd: `${place.project}/library` })).sh, commit("within"));
  expect(place.git("log", "-1", "--format=%s", "side")).toBe("side");
  expect(place.git("-C", "library", "log", "-2", "--format=%s")).toBe("within\nabove");
});

test("compile-and-run cycles never run out at the top level", { timeout: 300_000 }, async () => {
  const { sh, project } = await setUp();
  await succeeds(
    sh,
    `cc -c src/main.c -o main.o; for i in $(seq ${rounds(500)}); do cc main.o -o a.out; ./a.out; done`,
  );
  expect(statSync(`${project}/a.out`).nlink).toBe(1);
});

test("making and removing build/ never runs out at the top level", { timeout: 300_000 }, async () => {
  const { sh } = await setUp();
  const script = `for i in $(seq ${rounds(500)}); do mkdir -p build/bin; cp /bin/true build/bin/t; build/bin/t; rm -r build; done`;
  await succeeds(sh, script);
});

test("more new programs and directories than there are spares all work, and keep their content", async () => {
  const { sh, project } = await setUp();
  const script = `for i in {1..40}; do mkdir d$i; printf '#!/bin/sh\\necho %s\\n' $i > t$i; chmod +x t$i; cp t$i d$i/t; done
    for i in {1..40} 1 2 3; do test "$(./t$i) $(d$i/t)" = "$i $i"; done`;
  await succeeds(sh, script);
  for (const i of [1, 17, 40]) expect(execFileSync(`${project}/t${i}`, { encoding: "utf8" })).toBe(`${i}\n`);
});

test("a new program runs as an interpreter, in /tmp, and in a project on another mount", async () => {
  const place = makeHome();
  const cwd = scratch("/dev/shm");
  writeFiles(cwd, { ".env": SECRET });
  place.git("init", "-q", cwd);
  const script = `cp /bin/sh shell; printf '#!%s/shell\\necho ran\\n' "$PWD" > go; chmod +x go; ./go
    mkdir build; cp go build; build/go; t=$(mktemp -p /tmp); cp go $t; chmod +x $t; $t`;
  expect(await succeeds((await cageIn(place, {}, { cwd })).sh, script)).toBe("ran\nran\nran\n");
  expect(readdirSync(cwd).sort()).toEqual([".env", ".git", "build", "go", "shell"]);
});

test("a program that one run left is out of the next project's reach", async () => {
  const place = makeHome();
  await succeeds((await cageIn(place)).sh, "cp /bin/true tool; ./tool; mkdir made; echo x > made/file");
  const cwd = `${place.home}/projects/other`;
  writeFiles(cwd, { ".env": SECRET });
  const { cage } = await cageIn(place, {}, { cwd });
  await expectOutcomes(cage, {
    'open("../app/tool")': "EACCES",
    'open("../app/made/file")': "EACCES",
    'open("new", "w")': "ok",
  });
});

test("make -j8 builds at the top level", { timeout: 300_000 }, async () => {
  const names = Array.from({ length: Math.max(8, rounds(24)) }, (_, at) => `p${at}`);
  const files = { Makefile: `all: ${names.join(" ")}\np%: src/main.c\n\tcc $< -o $@ && ./$@\n` };
  const { sh, project } = await setUp({}, { files });
  await succeeds(sh, "make -sj8");
  expect(readdirSync(project)).toEqual(expect.arrayContaining(names));
});

test("dash expands every glob beside background jobs", async () => {
  const { cage } = await setUp();
  const { stdout } = await cage.run([
    "dash",
    "-c",
    `for i in $(seq ${rounds(300)}); do true & true & echo s*; done; wait`,
  ]);
  expect(new Set(stdout.trim().split("\n"))).toEqual(new Set(["services src"]));
});

test("a FIFO beside a secret blocks its opener alone, and a signal interrupts the wait", async () => {
  const { sh, cage } = await setUp();
  expect(await succeeds(sh, "mkfifo p q; cat q & echo other > file; echo a > p & cat file p")).toBe("other\na\n");
  const program = 'signal.signal(signal.SIGALRM, lambda *_: sys.exit(7)); signal.setitimer(0, 0.1); open("p")';
  expect(await cage.run(python(program))).toMatchObject({ exitCode: 7 });
});

test("the standard streams can be opened by name", async () => {
  const { sh } = await setUp();
  const result = await sh("cat /dev/stdin > /dev/stdout; cat <(echo b) > /dev/stderr; cat /proc/self/comm", {
    input: "a\n",
  });
  expect(result).toMatchObject({ stdout: "a\ncat\n", stderr: "b\n" });
});

test("Python's pools and Node's children work", async () => {
  const { sh } = await setUp();
  const pool = (kind) =>
    `python3 -c 'import multiprocessing as m; print(m.get_context("${kind}").Pool(1).map(abs, [-1]))'`;
  const node = `node -p 'child_process.execFileSync("echo", ["7"]).toString().trim()'`;
  expect(await succeeds(sh, `${pool("fork")}; ${pool("forkserver")}; ${node}`)).toBe("[1]\n[1]\n7\n");
});

test("arguments and bytes arrive exactly", async () => {
  const { cage } = await setUp();
  const printed = await cage.run(["printf", "[%s]", "a b", "$HOME", "", "é\n", "\udcff"], { encoding: "latin1" });
  expect(printed.stdout).toBe("[a b][$HOME][][\xc3\xa9\n][\xff]");
  const bytes = Buffer.from(Array.from({ length: 1 << 20 }, (_, at) => (at * 7919) >> 3));
  expect((await cage.run(["cat"], { input: bytes, encoding: "buffer" })).stdout.equals(bytes)).toBe(true);
});

test("directories can be nested two thousand deep, and removed again", async () => {
  const { cage } = await setUp(NO_PRELOAD);
  const program = `import os
os.chdir(os.environ["TMPDIR"])
for _ in range(2000): os.mkdir("d"); os.chdir("d")
open("f", "w").close(); os.chmod("f", 0o600); os.unlink("f")
for _ in range(2000): os.chdir(".."); os.rmdir("d")
print(os.listdir())`;
  expect(await cage.run(["python3", "-IS", "-c", program])).toMatchObject({ stdout: "[]\n", stderr: "", denials: [] });
});
