import { execFileSync } from "node:child_process";
import { expect, test } from "vitest";
import { cageIn, setUp } from "../support/cage.js";
import { makeHome } from "../support/home.js";
import { all, bystander, expectOutcomes } from "../support/probe.js";

const [TRACEME, ATTACH, SEIZE, SUSPEND_SECCOMP] = [0, 16, 0x4206, 1 << 21];
const CHILD = "child = os.fork() or time.sleep(60) or os._exit(0)";
const readMemory = (pid) =>
  `b = buffer(); v = struct.pack("PP", ctypes.addressof(b), 1); call("process_vm_readv", ${pid}, v, 1, v, 1)`;

test("without debug, tracing is a denial whose remedy is --debug", async () => {
  const { cage } = await setUp();
  const { denials } = await expectOutcomes(cage, {
    [CHILD]: "ok",
    ...all("EPERM", [`call("ptrace", ${SEIZE}, child)`, readMemory("child")]),
  });
  expect(denials).toMatchObject([{ operation: "trace", rule: "no-debug", count: 2, remedy: { flags: ["--debug"] } }]);
});

test("with debug, a run traces its own processes and no other", async () => {
  const { cage } = await setUp({ debug: true });
  const others = [bystander(), "os.getppid()"];
  const { denials } = await expectOutcomes(cage, {
    [CHILD]: "ok",
    [`call("ptrace", ${SEIZE}, child, 0, ${SUSPEND_SECCOMP})`]: ["EPERM", "EINVAL"],
    ...all("ok", [`call("ptrace", ${SEIZE}, child)`, readMemory("child")]),
    ...all(
      "EPERM",
      others.flatMap((pid) => [
        `call("ptrace", ${SEIZE}, ${pid})`,
        `call("ptrace", ${ATTACH}, ${pid})`,
        readMemory(pid),
      ]),
    ),
    ...all("EPERM", [
      'call("memfd_create", b"x")',
      'call("execveat", 0, b"", 0, 0, 0x1000)',
      'call("process_madvise", -1)',
    ]),
  });
  expect(denials.filter(({ operation }) => operation !== "call")).toMatchObject([
    { operation: "trace", rule: "outside-process", count: 4 },
  ]);
});

test("the command cannot make the broker its tracer", async () => {
  const { cage } = await setUp({ debug: true });
  await expectOutcomes(cage, { [`call("ptrace", ${TRACEME})`]: "EPERM" });
});

test("a call that a tracer rewrites meets the filter, the broker and Landlock as rewritten", async () => {
  const { cage, project } = await setUp({ debug: true }, { files: { "src/rewrite.c": REWRITE } });
  execFileSync("cc", ["src/rewrite.c", "-o", "src/rewrite"], { cwd: project });
  const { stdout, denials } = await cage.run(["src/rewrite"]);
  expect(stdout).toBe(
    "readme ok\nsecret Permission denied\nmode Operation not permitted\nmemory Operation not permitted\n",
  );
  expect(denials.map(({ operation }) => operation)).toEqual(["read", "metadata", "call"]);
});

test("debug is in the signed digest of the plan", async () => {
  const place = makeHome();
  const digest = async (config) => (await (await cageIn(place, config)).sh("true")).evidence.planDigest;
  expect(await digest({ debug: true })).not.toBe(await digest({}));
});

// Each child calls getppid with another call's arguments, and its tracer puts in that call's number.
const REWRITE = String.raw`
#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/user.h>
#include <sys/wait.h>
#include <unistd.h>

static void rewritten(const char *label, int number, long first, long second, long third) {
  pid_t child = fork();
  if (!child) {
    ptrace(PTRACE_TRACEME, 0, 0, 0);
    kill(getpid(), SIGSTOP);
    long result = syscall(SYS_getppid, first, second, third);
    dprintf(1, "%s %s\n", label, result < 0 ? strerror(errno) : "ok");
    _exit(0);
  }
  waitpid(child, NULL, 0);
  ptrace(PTRACE_SYSCALL, child, 0, 0);
  waitpid(child, NULL, 0);
#ifdef __x86_64__
  ptrace(PTRACE_POKEUSER, child, &((struct user *)0)->regs.orig_rax, (long)number);
#else
  ptrace(PTRACE_SETREGSET, child, NT_ARM_SYSTEM_CALL, &(struct iovec){&number, sizeof number});
#endif
  ptrace(PTRACE_DETACH, child, 0, 0);
  waitpid(child, NULL, 0);
}

int main(void) {
  rewritten("readme", SYS_openat, AT_FDCWD, (long)"README", O_RDONLY);
  rewritten("secret", SYS_openat, AT_FDCWD, (long)".env", O_RDONLY);
  rewritten("mode", SYS_fchmodat, AT_FDCWD, (long)".env", 0666);
  rewritten("memory", SYS_memfd_create, (long)"x", 0, 0);
}
`;
