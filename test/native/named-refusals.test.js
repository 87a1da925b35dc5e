import { renameSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { cageIn, NO_PRELOAD, setUp, WITH_PRELOAD } from "../support/cage.js";
import { makeHome, SECRET, writeFiles } from "../support/home.js";
import { bystander, expectOutcomes, firstLine, python } from "../support/probe.js";

function shown({ denials }) {
  return denials
    .filter(({ harmless }) => !harmless)
    .map(({ operation, target, rule }) => `${operation} ${target} (${rule})`);
}

test("the filter's refusals are named, and keep their errors", async () => {
  const { cage } = await setUp();
  const result = await expectOutcomes(cage, {
    'os.memfd_create("x")': "EPERM",
    'call("execveat", 0, b"", 0, 0, 0x1000)': "EPERM",
    'call("unshare", 0x10000001)': "EPERM",
    'call("unshare", 0x400)': "ok",
    'call("io_uring_setup", 8)': "ENOSYS",
    "socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM)": "EAFNOSUPPORT",
    "socket.socket(socket.AF_PACKET, socket.SOCK_RAW)": "EAFNOSUPPORT",
    'os.open("src/new", os.O_CREAT | os.O_WRONLY, 0o4755)': "EPERM",
  });
  expect(shown(result)).toEqual([
    "call memfd_create (system-call)",
    "call execveat of a descriptor (system-call)",
    "call unshare for a namespace (system-call)",
    "call io_uring_setup (system-call)",
    "call socket for Unix datagrams (unix-socket)",
    "call socket of a closed family (system-call)",
    "call openat with a setuid or setgid mode (setuid)",
  ]);
  expect(result.denials[0].remedy.text).toContain("$TMPDIR");
});

test("what runtimes try and do without stays out of sight", async () => {
  const { cage } = await setUp();
  const result = await expectOutcomes(cage, {
    'os.memfd_create("doublemapper")': "EPERM",
    'call("io_uring_setup", 256)': "ENOSYS",
    'call("clone3")': "ENOSYS",
    'open(f"/proc/self/task/{os.getpid()}/comm", "r+")': "EACCES",
    'call("openat", -100, b"..", os.O_DIRECTORY)': "EACCES",
    'call("openat", -100, b"/", os.O_DIRECTORY)': "EACCES",
  });
  expect(shown(result)).toEqual([]);
  expect(result.denials).toHaveLength(4);
});

test("a refused listing is named, also after a bundler has tried it", async () => {
  const { cage, sh, home } = await setUp(WITH_PRELOAD);
  const listing = await cage.run(python('attempt(\'call("openat", -100, b"..", os.O_DIRECTORY)\'); os.listdir("..")'));
  expect(shown(listing)).toEqual([`read ${home}/projects (not-readable)`]);
  const result = await sh(`
    ls . src .git /usr /proc /tmp "$HOME" >/dev/null; mkdir -m 0 locked; ls locked missing; rmdir locked
    ls ${home}; find ${home}/.ssh; ${process.execPath} -e 'fs.readdirSync("${home}/notes")'`);
  expect(shown(result)).toEqual([
    `read ${home} (not-readable)`,
    `read ${home}/.ssh (credential)`,
    `read ${home}/notes (not-readable)`,
  ]);
  expect(result.denials.map(({ remedy }) => remedy.flags)).toEqual([[], [], ["--read", `${home}/notes`]]);
});

test("a refused signal is named", async () => {
  const { sh } = await setUp(WITH_PRELOAD);
  const result = await sh(`kill -CONT $$ && echo own; kill -CONT ${bystander()} || echo refused`);
  expect(result.stdout).toBe("own\nrefused\n");
  expect(shown(result)).toEqual(["signal a process outside the cage (outside-process)"]);
});

test("the limits of the run's own child can be set and read", async () => {
  const { cage } = await setUp();
  const result = await expectOutcomes(cage, {
    "child = os.fork() or time.sleep(60); files = resource.RLIMIT_NOFILE": "ok",
    "assert resource.prlimit(child, files, (64, 65)) == resource.getrlimit(files)": "ok",
    "assert resource.prlimit(child, files) == (64, 65)": "ok",
    "resource.prlimit(child, files, (64, 66))": "EPERM",
    'call("prlimit64", child, files, 1, 0)': "EFAULT",
    "os.kill(child, 9); os.wait(); resource.prlimit(child, files)": "ESRCH",
  });
  expect(result.denials).toEqual([]);
});

test("an interface's name and index can be asked for, and no lookup is blamed", async () => {
  const questions = {
    'assert socket.if_indextoname(socket.if_nametoindex("lo")) == "lo"': "ok",
    "socket.if_indextoname(2 ** 30)": "ENXIO",
    'assert libc.if_nametoindex(b"absent") == libc.if_nametoindex(b"lo" * 20) == 0': "ok",
  };
  expect(shown(await expectOutcomes((await setUp(WITH_PRELOAD)).cage, questions))).toEqual([]);
  expect(shown(await expectOutcomes((await setUp(NO_PRELOAD)).cage, questions))).toEqual([
    "call socket for Unix datagrams (unix-socket)",
  ]);
});

test("a datagram pair keeps its messages apart, and reaches only its other end", async () => {
  const { cage } = await setUp(WITH_PRELOAD);
  await expectOutcomes(cage, {
    "a, b = socket.socketpair(socket.AF_UNIX, socket.SOCK_DGRAM)": "ok",
    'a.send(b"one"); a.sendto(b"two", "elsewhere"); assert [b.recv(9), b.recv(9)] == [b"one", b"two"]': "ok",
  });
});

test("a file that is replaced in a read directory beside a secret can be read, and nothing more", async () => {
  const place = makeHome();
  const tools = join(place.root, "tools");
  writeFiles(tools, { script: "#!/bin/sh\necho one\n", ".env": SECRET });
  const { cage } = await cageIn(place, { read: [tools] });
  const script = `echo ready; read go; cd ${tools}; sh script; cat new/file .env .env.local; ./script; echo x >script; touch made`;
  const run = await cage.spawn(["bash", "-c", script]);
  await firstLine(run.stdout);
  let output = "";
  run.stdout.on("data", (chunk) => (output += chunk));
  run.stderr.resume();
  writeFiles(tools, { next: "#!/bin/sh\necho two\n", "new/file": "new\n", secret: SECRET, ".env.local": SECRET });
  renameSync(join(tools, "next"), join(tools, "script"));
  renameSync(join(tools, "secret"), join(tools, ".env"));
  run.stdin.end("\n");
  const report = await run.result;
  expect(output).toBe("two\nnew\n");
  expect(shown(report).map((line) => line.replace(`${tools}/`, ""))).toEqual(
    expect.arrayContaining([
      "read .env (secret-name)",
      "read .env.local (secret-name)",
      "write script (not-writable)",
      "create made (not-writable)",
    ]),
  );
  expect(report.denials.find(({ operation }) => operation === "execute").remedy.text).toContain("after the run began");
});

test("a read directory around the workspace leaves the workspace as it is", async () => {
  const { sh } = await setUp({ read: ["~/projects"] });
  const { stdout } = await sh(
    "touch new . && chmod 750 . && mkdir made && ls ..; cat .env; touch ../beside || echo refused",
  );
  expect(stdout).toBe("app\nrefused\n");
});

test("a read directory around the state is not served, so what is new in it stays closed", async () => {
  const place = makeHome();
  const jobs = join(place.root, "jobs");
  writeFiles(jobs, { old: "old\n" });
  const { cage } = await cageIn(place, { read: [jobs], stateDir: join(jobs, "state") });
  const run = await cage.spawn(["bash", "-c", `echo ready; read go; cat ${jobs}/old ${jobs}/new`]);
  await firstLine(run.stdout);
  run.stderr.resume();
  writeFiles(jobs, { new: "new\n" });
  run.stdin.end("\n");
  expect(shown(await run.result), "denials").toEqual([`read ${jobs}/new (not-readable)`]);
});
