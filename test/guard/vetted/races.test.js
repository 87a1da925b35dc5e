import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { expect, test } from "vitest";
import { rounds } from "../../support/cage.js";
import { BRANCHES, project, SETTINGS } from "../support.js";

const python = (program) => `python3 - <<'PYTHON'\nimport os, subprocess, threading\n${program}\nPYTHON`;

test("bytes that are written while a config is judged, or afterwards, never reach it", async () => {
  const { inside, read } = await project();
  const result = await inside(
    python(`
base = open(".git/config", "rb").read()
good, bad = base + b"[user]\\n\\temail = x\\n", base + b"[core]\\n\\tpager = x\\n"
def flip(fd, stop):
    while not stop.is_set(): os.pwrite(fd, bad, 0); os.pwrite(fd, good, 0)
for round in range(${rounds(60)} + 1):
    fd, stop = os.open(".git/config.lock", os.O_RDWR | os.O_CREAT | os.O_EXCL), threading.Event()
    os.write(fd, good)
    racer = threading.Thread(target=flip, args=(fd, stop))
    if round: racer.start()
    try: os.rename(".git/config.lock", ".git/config")
    except OSError: pass
    stop.set()
    if round: racer.join()
    os.pwrite(fd, bad, 0); os.close(fd)
    assert open(".git/config", "rb").read() == good`),
  );
  expect([result.stderr, read(".git/config").includes("pager")]).toEqual(["", false]);
});

test("a program that poses as git and keeps writing gets only the user's bytes under a protected name", async () => {
  const { inside, read } = await project(`${BRANCHES}; cp $(realpath $(command -v python3)) src/git`);
  const program = python(`
import ctypes
path = "${SETTINGS}"
def flip(page, stop):
    while not stop.is_set(): page[:] = b"bad\\n"; page[:] = b"two\\n"
for round in range(${rounds(40)} + 1):
    os.unlink(path)
    fd, stop = os.open(path, os.O_RDWR | os.O_CREAT | os.O_EXCL, 0o666), threading.Event()
    os.write(fd, b"two\\n")
    libc = ctypes.CDLL(None); libc.mmap.restype = ctypes.c_void_p
    page = (ctypes.c_char * 4).from_address(libc.mmap(None, 4, 3, 1, fd, 0))
    os.close(fd)
    racer = threading.Thread(target=flip, args=(page, stop))
    if round: racer.start()
    assert open(path).read() == "two\\n"
    stop.set()
    if round: racer.join()
    page[:] = b"bad\\n"
    assert open(path).read() == "two\\n"`);
  await inside(program.replace("python3", "src/git"));
  expect(read(SETTINGS)).toBe("two");
});

test("the file in which the supervisor prepares a new version cannot be written, replaced or made by the run", async () => {
  const { sh, read, env, project: cwd } = await project();
  const supervisor = "until [ -e src/ready ]; do sleep 0.01; done; echo next >.runcage-new-1; touch src/go";
  const script = `touch src/ready; until [ -e src/go ]; do sleep 0.01; done
    echo x >.runcage-new-1 || echo a; echo x >t; mv t .runcage-new-1 || echo b
    ln .runcage-new-1 u || echo c; echo x >.RUNCAGE-new-2 || echo d; echo x >.runcage-newer && echo e`;
  const [result] = await Promise.all([sh(script), promisify(execFile)("bash", ["-c", supervisor], { cwd, env })]);
  expect([result.stdout, read(".runcage-new-1")]).toEqual(["a\nb\nc\nd\ne\n", "next"]);
});

test("git config outside and inside at once loses no change of either", async () => {
  const { inside, outside, env, project: cwd } = await project();
  const count = rounds(20);
  const loop = (side) =>
    `for n in $(seq ${count}); do until git config branch.${side}$n.rebase true 2>/dev/null; do :; done; done`;
  const user = `until [ -e src/ready ]; do sleep 0.01; done; ${loop("user")}`;
  await Promise.all([
    inside(`touch src/ready; ${loop("run")}`),
    promisify(execFile)("bash", ["-c", user], { cwd, env }),
  ]);
  expect(outside("git config --get-regexp ^branch").split("\n")).toHaveLength(2 * count);
});

test("a change that the user makes while the run holds the config's lock is not overwritten", async () => {
  const { inside, env, project: cwd, read } = await project();
  const waitFor = (name) => `until [ -e src/${name} ]; do sleep 0.01; done`;
  const user = `${waitFor("ready")}; git config user.name Mine; touch src/go`;
  const run = python(`
fd = os.open(".git/config.lock", os.O_RDWR | os.O_CREAT | os.O_EXCL)
os.write(fd, open(".git/config", "rb").read() + b"[pull]\\n")
subprocess.run("touch src/ready; ${waitFor("go")}", shell=True)
try: os.rename(".git/config.lock", ".git/config")
except OSError: print("refused")`);
  const [result] = await Promise.all([inside(run), promisify(execFile)("bash", ["-c", user], { cwd, env })]);
  expect([result.stdout, read(".git/config").includes("Mine")]).toEqual(["refused\n", true]);
});
