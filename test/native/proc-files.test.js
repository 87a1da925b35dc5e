import { spawn } from "node:child_process";
import { expect, onTestFinished, test } from "vitest";
import { explainUnder } from "../../src/inspect/preview.js";
import { NO_PRELOAD, setUp } from "../support/cage.js";
import { SECRET } from "../support/home.js";

function programWithKey() {
  const child = spawn("python3", ["-c", "import time; time.sleep(120)", "--api-key", SECRET]);
  onTestFinished(() => child.kill());
  return child.pid;
}

test("another program's entries in /proc are closed by every path, and the run's own are open", async () => {
  const pid = programWithKey();
  for (const config of [{}, NO_PRELOAD, { secrets: ["/proc/version"] }]) {
    const { sh } = await setUp(config);
    const { stdout } = await sh(`
      ln -s /proc/${pid} other
      cat /proc/${pid}/cmdline /proc/${pid}/task/${pid}/cmdline /proc/self/../${pid}/cmdline other/cmdline
      (cd /proc/${pid} && cat cmdline)
      python3 -c 'import os; print(open("/proc/self/fd/%d" % os.open("other/cmdline", os.O_PATH)).read())'
      cat /proc/$PPID/status /proc/${pid}/status
      sleep 60 & until grep -q ^sleep /proc/$!/cmdline; do :; done; echo own; kill $!
      grep -c ^MemTotal /proc/meminfo`);
    expect(stdout).toBe("own\n1\n");
  }
});

test("ps and pgrep show the run's processes alone, and leave no denial", async () => {
  programWithKey();
  const { sh } = await setUp();
  const { stdout, denials } = await sh(`sleep 61 & until pgrep -x sleep >/dev/null; do :; done; ps -eo args; kill $!`);
  expect(stdout).toMatch(/^sleep 61$/m);
  expect(stdout).not.toContain(SECRET);
  expect(denials.filter(({ target }) => target.startsWith("/proc"))).toEqual([]);
});

test("in a thread, /proc/self is the process and /proc/thread-self is the thread", async () => {
  const { cage } = await setUp();
  const program = `
import os, threading
def show():
    first = lambda path: int(open(path).read().split()[0])
    print(first("/proc/self/stat") == os.getpid(), first("/proc/thread-self/stat") == threading.get_native_id())
threading.Thread(target=show).start()`;
  expect((await cage.run(["python3", "-c", program])).stdout).toBe("True True\n");
});

test("the text profile and the secrets setting still close the system's files in /proc", async () => {
  for (const config of [{ profile: "text" }, { secrets: ["/proc/version"] }]) {
    const { cage } = await setUp(config);
    expect((await cage.run(["cat", "/proc/version"])).stderr).toContain("Permission denied");
  }
});

test("explain tells another program's entry from the system's and the reader's own", async () => {
  const { settings } = await setUp();
  const paths = [`/proc/${programWithKey()}/cmdline`, "/proc/meminfo", "/proc/self/status"];
  expect(await explainUnder(settings, paths)).toMatchObject([
    { read: false, rule: "outside-process" },
    { read: true },
    { read: true },
  ]);
});
