import { execFileSync } from "node:child_process";
import { cpSync, existsSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { openCage } from "../../src/cage.js";
import { KERNEL_FIRST } from "../../src/core/enforce/seccomp-files.js";
import { HelperBinary } from "../../src/core/helper/binary.js";
import { cageIn, NO_PRELOAD, rounds, setUp, WITH_PRELOAD } from "../support/cage.js";
import { makeHome, SECRET } from "../support/home.js";
import { all, expectOutcomes, firstLine, processInfo, python } from "../support/probe.js";

const marked = (name, ...args) => `call("${name}", ${[...args, 0, 0, 0, 0].slice(0, 5)}, ${KERNEL_FIRST})`;
const at = (path) => [-100, `b"${path}"`];

function compile({ project }, compiler, source, output, ...flags) {
  execFileSync(compiler, [join(import.meta.dirname, "../support/preload", source), "-o", output, ...flags], {
    cwd: join(project, "src"),
  });
}

test("a program that forges the mark gets what Landlock allows, and no more", async () => {
  const { cage, home, project } = await setUp();
  await expectOutcomes(cage, {
    ...all("ok", [
      marked("openat", ...at("src/new"), "os.O_WRONLY | os.O_CREAT", 0o644),
      marked("mkdirat", ...at("src/directory"), 0o755),
      marked("renameat", ...at("src/new"), ...at("src/directory/new")),
      marked("linkat", ...at("src/directory/new"), ...at("src/linked")),
      marked("unlinkat", ...at("src/linked")),
    ]),
    ...all("EACCES", [
      marked("openat", ...at(".env"), "os.O_RDONLY"),
      marked("openat", ...at(`${home}/.ssh/id_ed25519`), "os.O_RDONLY"),
      marked("openat", ...at(".git/config"), "os.O_WRONLY"),
      marked("openat", ...at(".git/config"), "os.O_RDONLY | os.O_TRUNC"),
      marked("openat", ...at(".env"), 3),
      marked("openat", ...at(".envrc"), "os.O_WRONLY | os.O_CREAT", 0o644),
      marked("mkdirat", ...at(`${home}/directory`), 0o755),
      marked("symlinkat", 'b"x"', ...at(".git/hooks/pre-commit")),
      marked("unlinkat", ...at(".env")),
      marked("renameat", ...at(".env"), ...at("src/moved")),
      marked("renameat", ...at("src/main.c"), ...at(".git/config")),
    ]),
    [marked("linkat", ...at(".env"), ...at("src/twin"))]: "EXDEV",
    [marked("openat", ...at("src/setuid"), "os.O_WRONLY | os.O_CREAT", 0o4755)]: "EPERM",
    [marked("fchmodat", ...at(".git/config"), 0o777)]: "EPERM",
  });
  expect(readFileSync(`${project}/.env`, "utf8")).toContain(SECRET);
  expect(readFileSync(`${project}/.git/config`, "utf8")).toContain("[core]");
});

test.each([
  ["with the library, files that Landlock allows need no broker", WITH_PRELOAD, true],
  ["without it, they wait for the broker", NO_PRELOAD, false],
])("%s", async (_, config, isIndependent) => {
  // A run in `project` keeps a record of its writes, so the broker sees most of them there.
  const place = makeHome();
  const { cage, project } = await cageIn(place, { ...config, profile: "tools", writeAllowlist: [place.project] });
  const work = `
os.chdir(${JSON.stringify(project)})
print(os.getppid(), flush=True); sys.stdin.readline()
os.mkdir("src/a"); open("src/a/b", "w").close(); os.symlink("b", "src/a/c"); os.unlink("src/a/c")
open("src/done", "w").close()`;
  const run = await cage.spawn(python(work), { stdio: ["pipe", "pipe", "ignore"] });
  const broker = Number(await firstLine(run.stdout));
  expect(readFileSync(`/proc/${broker}/comm`, "utf8")).toBe("runcage-helper\n");
  process.kill(broker, "SIGSTOP");
  await expect.poll(() => processInfo(broker).state).toBe("T");
  run.stdin.end("\n");
  if (isIndependent) await expect.poll(() => existsSync(`${project}/src/done`)).toBe(true);
  else await new Promise((resolve) => setTimeout(resolve, 300));
  expect(existsSync(`${project}/src/a`)).toBe(isIndependent);
  process.kill(broker, "SIGCONT");
  expect((await run.result).exitCode).toBe(0);
});

test("while every write is recorded, a directory that exists is not made again by way of the broker", async () => {
  const { cage } = await setUp({ ...WITH_PRELOAD, undo: true });
  const work = `
print(os.getppid(), flush=True); sys.stdin.readline()
os.makedirs("src", exist_ok=True); print("went on", flush=True)
os.mkdir("src/new")`;
  const run = await cage.spawn(python(work), { stdio: ["pipe", "pipe", "ignore"] });
  const broker = Number(await firstLine(run.stdout));
  expect(readFileSync(`/proc/${broker}/comm`, "utf8")).toBe("runcage-helper\n");
  process.kill(broker, "SIGSTOP");
  await expect.poll(() => processInfo(broker).state).toBe("T");
  run.stdin.end("\n");
  expect(await firstLine(run.stdout)).toBe("went on");
  process.kill(broker, "SIGCONT");
  expect((await run.result).exitCode).toBe(0);
});

test("a signal interrupts no file call, in a subdirectory or beside a secret", async () => {
  const { cage } = await setUp(WITH_PRELOAD);
  const loop = `
signal.signal(signal.SIGALRM, lambda *_: None)
signal.setitimer(signal.ITIMER_REAL, 0.0002, 0.0002)
for name in ["src/x", "x"] * ${rounds(1000)}:
    path = name.encode()
    failed = libc.mkdir(path, 0o755) or libc.rmdir(path) or libc.close(libc.open(path, os.O_CREAT, 0o644)) or libc.unlink(path)
    if failed: sys.exit(os.strerror(ctypes.get_errno()))
signal.setitimer(signal.ITIMER_REAL, 0)`;
  expect(await cage.run(python(loop))).toMatchObject({ stderr: "", exitCode: 0 });
});

test("a signal still interrupts an open that blocks, and a thread can be cancelled in one", async () => {
  const place = await setUp(WITH_PRELOAD);
  compile(place, "cc", "cancel.c", "cancel", "-pthread");
  expect((await place.sh("mkfifo fifo src/fifo && src/cancel src/fifo")).stdout).toBe("cancelled\n");
  const interrupted = `
signal.signal(signal.SIGALRM, lambda *_: None); signal.setitimer(signal.ITIMER_REAL, 0.05, 0.05)
for path in b"src/fifo", b"fifo": print(libc.open(path, os.O_RDONLY), errno.errorcode[ctypes.get_errno()])
signal.setitimer(signal.ITIMER_REAL, 0)`;
  const { stdout } = await place.cage.run(python(interrupted), { limits: { timeout: "10s" } });
  expect(stdout).toBe("-1 EINTR\n-1 EINTR\n");
});

test("a program that has run is the same file again when it is written", async () => {
  const { sh } = await setUp(WITH_PRELOAD);
  const script = "echo '#!/bin/sh' >s; chmod +x s; exec 3<s; ./s; echo 'echo more' >>s; cat <&3";
  expect((await sh(script)).stdout).toBe("#!/bin/sh\necho more\n");
});

test.for([
  ["glibc", "cc", "-O2", "-D_FORTIFY_SOURCE=2"],
  ["static", "cc", "-static"],
  ["musl", "musl-gcc"],
  ["AddressSanitizer", "gcc", "-fsanitize=address"],
  ["ThreadSanitizer", "gcc", "-fsanitize=thread"],
])("a program starts without a word, and works beside a secret: %s", async ([, compiler, ...flags], { skip }) => {
  const place = await setUp(WITH_PRELOAD);
  if (!existsSync(`/usr/bin/${compiler}`)) skip(`it needs ${compiler}`);
  compile(place, compiler, "maker.c", "maker", ...flags);
  // ThreadSanitizer cannot start under every layout of memory.
  expect(await place.sh("setarch -R src/maker made")).toMatchObject({ stdout: "made\n", stderr: "" });
});

test("the user's own library does its work, whether it comes before or after", async () => {
  const place = await setUp({ env: { set: { LD_PRELOAD: "src/wrapper.so" } } });
  compile(place, "cc", "wrapper.c", "wrapper.so", "-shared", "-fPIC");
  compile(place, "cc", "maker.c", "maker");
  const { stdout } = await place.sh('src/maker a; LD_PRELOAD="${LD_PRELOAD#*:} ${LD_PRELOAD%:*}" src/maker b');
  expect(stdout).toBe("wrapped a\na\nwrapped b\nb\n");
});

test("where the loader could not be told the library's path, a run does without", async () => {
  const { root } = await setUp();
  const { sh } = await setUp({ ...WITH_PRELOAD, workspaceRoot: `${root}/with space` });
  expect(await sh('touch new && echo "${LD_PRELOAD-none}"')).toMatchObject({ stdout: "none\n", stderr: "" });
});

test("a run cannot change its copy of the library", async () => {
  const { cage } = await setUp(WITH_PRELOAD);
  await expectOutcomes(cage, {
    'open(os.environ["LD_PRELOAD"], "rb")': "ok",
    'open(os.environ["LD_PRELOAD"], "r+b")': "EACCES",
    'os.unlink(os.environ["LD_PRELOAD"])': "EACCES",
  });
});

test("a library that does not match its digest stops the run", async () => {
  const { settings, root } = await setUp();
  cpSync(dirname(new HelperBinary().path), `${root}/helper`, { recursive: true });
  const run = async () => {
    const cage = await openCage(settings, { helper: new HelperBinary(`${root}/helper`) });
    onTestFinished(() => cage.close());
    return cage.run(["true"]).then(
      ({ outcome }) => outcome,
      ({ code }) => code,
    );
  };
  expect(await run()).toBe("exited");
  writeFileSync(`${root}/helper/runcage-preload.so`, "x", { flag: "a" });
  expect(await run()).toBe("HELPER_INVALID");
});
