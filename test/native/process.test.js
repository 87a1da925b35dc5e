import { closeSync, existsSync, openSync, statSync } from "node:fs";
import { spawnSync } from "node:child_process";
import { expect, test } from "vitest";
import { CLI, setUp } from "../support/cage.js";
import { SECRET } from "../support/home.js";
import { all, bystander, expectOutcomes, processInfo } from "../support/probe.js";

test("signals reach the run's own processes alone", async () => {
  const { cage, sh } = await setUp();
  const outside = bystander();
  await expectOutcomes(cage, {
    ...all("EPERM", [
      `os.kill(${outside}, 15)`,
      `call("tgkill", ${outside}, ${outside}, 15)`,
      `call("tkill", ${outside}, 15)`,
      "os.kill(os.getppid(), 0)",
    ]),
    [`signal.pidfd_send_signal(os.pidfd_open(${outside}), 15)`]: ["EPERM", "ENOSYS"],
    "os.kill(os.getpid(), 0)": "ok",
  });
  expect(processInfo(outside)).toBeDefined();
  const { stdout } = await sh(
    "sleep 60 & kill -KILL $!; wait $!; echo $?; set -m; sleep 60 & kill -KILL -- -$!; wait $!; echo $?",
  );
  expect(stdout).toBe("137\n137\n");
});

test("a signal to the run's whole group spares the broker", async () => {
  const { sh } = await setUp();
  expect(await sh("sleep 60 & kill -KILL 0")).toMatchObject({ outcome: "signaled", signal: "SIGKILL" });
});

test("resource limits are in force, and there are no core dumps", async () => {
  const limits = { cpuTime: "7s", fileSize: "1MiB", openFiles: 99, addressSpace: "1GiB" };
  const { cage } = await setUp({ profile: "text", limits });
  const { stdout } = await cage.run(["bash", "-c", "ulimit -St; ulimit -Hf; ulimit -Hn; ulimit -Hv; ulimit -Hc"]);
  expect(stdout).toBe("7\n1024\n99\n1048576\n0\n");
});

test("the file size limit also binds what the broker does", async () => {
  const { cage } = await setUp({ limits: { fileSize: "1MiB" } });
  await expectOutcomes(cage, { 'os.truncate("README", 2 << 20)': "EFBIG", 'os.truncate("README", 1 << 20)': "ok" });
});

test("a command that uses up its CPU time ends as cpu-limit", async () => {
  const { sh } = await setUp({ limits: { cpuTime: "1s" } });
  expect(await sh("while :; do :; done")).toMatchObject({ outcome: "cpu-limit", signal: "SIGXCPU" });
  expect(await sh("kill -XCPU $$")).toMatchObject({ outcome: "signaled", signal: "SIGXCPU" });
});

test("the command has no capabilities, no way to gain any, and no blocked signal", async () => {
  const { cage } = await setUp();
  const { stdout } = await cage.run(["cat", "/proc/self/status"]);
  expect(stdout).toMatch(/^NoNewPrivs:\t1$/m);
  for (const name of ["CapEff", "CapPrm", "SigBlk"]) expect(stdout).toMatch(new RegExp(`^${name}:\t0+$`, "m"));
});

test("the command inherits descriptors 0 to 2 alone", async () => {
  const { home, project, env } = await setUp();
  const key = openSync(`${home}/.ssh/id_ed25519`);
  const stdio = ["ignore", "pipe", "pipe", ...Array(40).fill(key)];
  const script = "ls /proc/$$/fd; cat <&42";
  const run = (...argv) =>
    spawnSync(argv[0], [...argv.slice(1), "bash", "-c", script], { cwd: project, env, stdio, encoding: "utf8" }).stdout;
  expect(run(process.execPath, CLI, "run", "--scope", "off", "--")).toBe("0\n1\n2\n");
  expect(run("env")).toContain(SECRET);
  closeSync(key);
});

test("no file gets a setuid or setgid bit", async () => {
  const { cage, project } = await setUp();
  await expectOutcomes(cage, {
    ...all("EPERM", [
      'os.chmod("src/main.c", 0o4755)',
      'os.fchmod(os.open("README", os.O_RDONLY), 0o2755)',
      'os.open("src/a", os.O_CREAT | os.O_WRONLY, 0o4755)',
      'os.open("b", os.O_CREAT | os.O_WRONLY, 0o2755)',
      'os.open("src", os.O_TMPFILE | os.O_WRONLY, 0o4755)',
      'os.mknod("src/c", 0o104755)',
    ]),
    ...all("ok", ['os.chmod("src/main.c", 0o755)', 'os.chmod("src", 0o2755)']),
  });
  expect(statSync(`${project}/src/main.c`).mode & 0o7777).toBe(0o755);
  expect(existsSync(`${project}/src/a`)).toBe(false);
});

test("the broker's and the keeper's memory and descriptors are out of reach", async () => {
  const { cage } = await setUp();
  await expectOutcomes(cage, {
    ...all(
      "EACCES",
      ["mem", "environ", "fd/3"].map((name) => `open(f"/proc/{os.getppid()}/${name}")`),
    ),
    'open("/proc/self/environ")': "ok",
  });
});

test("a process that asks not to be dumped is still served", async () => {
  const { cage } = await setUp();
  await expectOutcomes(cage, {
    'call("prctl", 4, 0)': "ok",
    'open("new", "w").close(); os.chmod("new", 0o600)': "ok",
    'open(".env")': "EACCES",
  });
});
