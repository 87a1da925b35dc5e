import { execFileSync, spawnSync } from "node:child_process";
import { expect, onTestFinished, test } from "vitest";
import { setUp } from "../support/cage.js";
import { all, bystander, expectOutcomes, expectUncaged, python } from "../support/probe.js";

test("the run gets the Landlock ABI that this pass of the suite is for", async () => {
  const { cage } = await setUp();
  const { enforced, ok } = await cage.run(["true"]);
  const [file, ...args] = python("print(call(444, 0, 0, 1))");
  const kernel = Number(execFileSync(file, args));
  expect({ ok, ...enforced }).toMatchObject({
    ok: true,
    broker: true,
    landlockAbi: Number(process.env.RUNCAGE_TEST_ABI ?? kernel),
  });
});

test("memfd_create is refused", async () => {
  const { cage, project } = await setUp();
  expectUncaged(project, { 'os.memfd_create("x")': "ok" });
  await expectOutcomes(cage, { 'os.memfd_create("x")': "EPERM", 'os.open("src", os.O_TMPFILE | os.O_RDWR)': "ok" });
});

test("a program is run by its path, never by a descriptor", async () => {
  const { cage } = await setUp();
  const run = (base, path, flags) =>
    cage.run(
      python(
        `print(attempt('call("execveat", ${base}, b"${path}", (ctypes.c_char_p * 3)(b"echo", b"ran"), 0, ${flags})'))`,
      ),
    );
  expect((await run('os.open("/bin", os.O_RDONLY)', "echo", 0)).stdout).toBe("ran\n");
  expect((await run('os.open("/bin/echo", os.O_RDONLY)', "", 0x1000)).stdout).toBe("EPERM\n");
});

test("process_madvise is refused", async () => {
  const { cage, project } = await setUp();
  const advise = 'call("process_madvise", os.pidfd_open(os.getpid()), 0, 0, 20, 1)';
  // The kernel rejects the flag before it asks for any privilege. A container's own filter refuses the call already.
  expectUncaged(project, { [advise]: process.env.RUNCAGE_TEST_CONTAINER ? "EPERM" : "EINVAL" });
  await expectOutcomes(cage, { [advise]: "EPERM", "os.pidfd_open(os.getpid())": "ok" });
});

test("a descriptor cannot be made to send signals", async () => {
  const { cage, project } = await setUp();
  const owners = [
    "fcntl.fcntl(os.pipe()[0], fcntl.F_SETOWN, os.getpid())",
    'fcntl.fcntl(os.pipe()[0], 15, struct.pack("ii", 1, os.getpid()))',
    "fcntl.fcntl(os.pipe()[0], fcntl.F_SETSIG, 9)",
    'call("fcntl", os.pipe()[0], 8 + (1 << 32), os.getpid())',
    'pair = socket.socketpair(); fcntl.ioctl(pair[0], 0x8901, struct.pack("i", os.getpid()))',
    'pair = socket.socketpair(); fcntl.ioctl(pair[0], 0x8902, struct.pack("i", os.getpid()))',
    "fcntl.fcntl(os.pipe()[0], fcntl.F_SETFL, os.O_ASYNC)",
  ];
  expectUncaged(project, all("ok", owners));
  await expectOutcomes(cage, {
    ...all("EPERM", owners),
    "fcntl.fcntl(os.pipe()[0], fcntl.F_SETFL, os.O_NONBLOCK)": "ok",
  });
});

test("limits, priority and affinity of a process outside cannot be changed", async () => {
  const { cage, project } = await setUp();
  const changes = (pid) => [
    `os.setpriority(os.PRIO_PROCESS, ${pid}, 19)`,
    `os.sched_setaffinity(${pid}, os.sched_getaffinity(0))`,
    `os.sched_setscheduler(${pid}, os.SCHED_BATCH, os.sched_param(0))`,
    `call("ioprio_set", 1, ${pid}, 3 << 13)`,
  ];
  const limit = (pid) => `resource.prlimit(${pid}, resource.RLIMIT_NOFILE, (64, 64))`;
  const outside = bystander();
  await expectOutcomes(cage, {
    ...all("EPERM", [
      ...changes(outside),
      limit(outside),
      "os.setpriority(os.PRIO_PGRP, 0, 19)",
      ...changes("os.getppid()"),
      limit("os.getppid()"),
      `resource.prlimit(${outside}, resource.RLIMIT_NOFILE)`,
    ]),
    ...all("ok", [...changes("os.getpid()"), ...changes(0), limit(0), limit("os.getpid()")]),
  });
  expectUncaged(project, all("ok", [...changes(outside), limit(outside)]));
});

test("without Unix sockets, a connected pair still works", async () => {
  const { cage } = await setUp({ unixSockets: "none" });
  await expectOutcomes(cage, {
    "socket.socket(socket.AF_UNIX)": "EAFNOSUPPORT",
    'a, b = socket.socketpair(); a.send(b"x"); assert b.recv(1) == b"x"': "ok",
  });
});

test("no datagram socket can be had that could be aimed at a path", async () => {
  const { cage } = await setUp();
  await expectOutcomes(cage, {
    ...all("EAFNOSUPPORT", [
      'call("socketpair", socket.AF_UNIX, socket.SOCK_DGRAM, 0, buffer())',
      "socket.socketpair(socket.AF_UNIX, socket.SOCK_RAW)",
      "socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM)",
    ]),
    ...all("ok", ["socket.socket(socket.AF_UNIX)", "socket.socketpair(socket.AF_UNIX, socket.SOCK_SEQPACKET)"]),
  });
});

// Each call has arguments with which the kernel itself would do nothing, and would give another error than the filter's.
test("tracing, rings, keyrings, mounts, namespaces, modules and handles are refused", async () => {
  const { cage } = await setUp();
  await expectOutcomes(cage, {
    ...all("EPERM", [
      'call("ptrace", 2, 0x3fffffff)',
      'call("process_vm_readv", os.getpid())',
      'call("process_vm_writev", os.getpid())',
      'call("pidfd_getfd", -1)',
      'call("bpf", 9999)',
      'call("perf_event_open")',
      'call("userfaultfd", 0x10000001)',
      'call("keyctl", 9999)',
      'call("add_key")',
      'call("mount", 1, 1, 1)',
      'call("open_tree", -1)',
      'call("unshare", 0x10000001)',
      'call("clone", 0x10000200)',
      'call("setns", -1)',
      'call("finit_module", -1)',
      'call("name_to_handle_at", -1)',
    ]),
    ...all("ENOSYS", ['call("clone3")', 'call("openat2")']),
    // A container's filter answers before the broker is asked.
    'call("io_uring_setup")': process.env.RUNCAGE_TEST_CONTAINER ? "EPERM" : "ENOSYS",
    "os.waitpid(os.fork() or os._exit(0), 0)": "ok",
  });
});

test("nothing can be typed into a terminal, and no second listener can be had", async () => {
  const { cage } = await setUp();
  await expectOutcomes(cage, {
    'fcntl.ioctl(os.pipe()[0], 0x5412, b"x")': "EPERM",
    'call("ioctl", os.pipe()[0], 0x5412 + (1 << 32), b"x")': "EPERM",
    'fcntl.ioctl(os.pipe()[0], 0x541c, b"x")': "EPERM",
    'fcntl.ioctl(os.pipe()[0], 0x541b, b"four")': "ok",
    'call("seccomp", 1, 8, 0)': "EBUSY",
    'call("seccomp", 1, 0, 0)': "EFAULT",
  });
});

test("unlisted socket families are refused, and interfaces can be listed", async () => {
  const { cage } = await setUp({ network: "open" });
  await expectOutcomes(cage, {
    ...all("EAFNOSUPPORT", [
      "socket.socket(socket.AF_PACKET, socket.SOCK_RAW)",
      "socket.socket(socket.AF_ALG, socket.SOCK_SEQPACKET)",
      "socket.socket(socket.AF_NETLINK, socket.SOCK_RAW, 15)",
    ]),
    "socket.socket()": "ok",
  });
  expect((await cage.run([process.execPath, "-p", "'lo' in os.networkInterfaces()"])).stdout).toBe("true\n");
});

test("System V IPC reaches the run's own objects alone, and they go with it", async () => {
  const { cage, project } = await setUp();
  const key = 0x10000000 + process.pid;
  const [file, ...args] = python(`print(call("shmget", ${key}, 4096, 0o1600))`);
  const foreign = Number(execFileSync(file, args));
  onTestFinished(() => expectUncaged(project, { [`call("shmctl", ${foreign}, 0)`]: "ok" }));
  await expectOutcomes(cage, {
    ...all("EACCES", [
      `call("shmat", ${foreign})`,
      `call("shmget", ${key}, 0, 0o1600)`,
      `call("shmctl", ${foreign}, 2, buffer())`,
    ]),
    [`own = call("shmget", ${key + 0x1000000}, 4096, 0o1600); call("shmat", own)`]: "ok",
    [`assert call("shmget", ${key + 0x1000000}) == own`]: "ok",
    'call("semop", call("semget", 0, 1, 0o600), struct.pack("Hhh", 0, 1, 0), 1)': "ok",
  });
  expectUncaged(project, { [`call("shmget", ${key + 0x1000000})`]: "ENOENT", [`call("shmat", ${foreign})`]: "ok" });
});

test.runIf(process.arch === "x64")("a 32-bit system call kills the process", async () => {
  const { cage, project } = await setUp();
  // getpid through `int 0x80`.
  const program = python(`import mmap
page = mmap.mmap(-1, 4096, prot=7); page.write(bytes.fromhex("b814000000cd80c3"))
print(ctypes.CFUNCTYPE(ctypes.c_int)(ctypes.addressof(ctypes.c_char.from_buffer(page)))() == os.getpid())`);
  const control = spawnSync(program[0], program.slice(1), { cwd: project, encoding: "utf8" });
  // A kernel without 32-bit support faults before any filter is asked.
  const expected = control.stdout === "True\n" ? "SIGSYS" : control.signal;
  expect(await cage.run(program)).toMatchObject({ outcome: "signaled", signal: expected, stdout: "" });
});
