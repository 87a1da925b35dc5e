import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { setUp } from "../support/cage.js";

const MIB = 2 ** 20;
const python = (code) => ["python3", "-c", `import os, subprocess, tempfile, threading, time\n${code}`];

describe('scope "watch"', () => {
  const config = { scope: "watch", limits: { memory: "64MiB", tasks: 24 } };
  const holding = (mebibytes) => `held = b"x" * (${mebibytes} << 20)`;

  test("memory is added up over the run's processes, and the report says that it was watched", async () => {
    const { cage } = await setUp(config);
    const each = (count, seconds) =>
      python(`for _ in range(${count - 1}):\n  if os.fork() == 0: break\n${holding(25)}\ntime.sleep(${seconds})`);
    const enforced = { scope: null, watch: { memoryBytes: 64 * MIB, tasks: 24 } };
    expect(await cage.run(each(1, 0.5))).toMatchObject({ ok: true, enforced });
    const { outcome, usage } = await cage.run(each(3, 10));
    expect(outcome).toBe("memory-limit");
    expect(usage.peakMemoryBytes).toBeGreaterThan(64 * MIB);
  });

  test("memory counts after a program's first thread has ended", async () => {
    const { cage } = await setUp(config);
    const work = `def work():\n  time.sleep(0.5)\n  ${holding(80)}\n  time.sleep(10)\n  os._exit(0)`;
    const code = `import ctypes\n${work}\nthreading.Thread(target=work).start()\nctypes.CDLL(None).pthread_exit(0)`;
    expect((await cage.run(python(code))).outcome).toBe("memory-limit");
  });

  test("memory that processes share counts once", async () => {
    const { cage } = await setUp(config);
    const forks = `${holding(30)}\nfor _ in range(4):\n  if os.fork() == 0: break\ntime.sleep(1)`;
    expect((await cage.run(python(forks))).outcome).toBe("exited");
    const spawns = `${holding(40)}\nfor _ in range(200): os.waitpid(os.posix_spawn("/bin/true", ["true"], {}), 0)`;
    expect((await cage.run(python(spawns))).outcome).toBe("exited");
  });

  test("threads and detached processes count as tasks", async () => {
    const { cage, sh } = await setUp(config);
    const threads = (count, seconds) =>
      python(`for _ in range(${count}): threading.Thread(target=time.sleep, args=[${seconds}]).start()`);
    expect((await cage.run(threads(10, 0.5))).outcome).toBe("exited");
    expect((await cage.run(threads(30, 10))).outcome).toBe("task-limit");
    expect((await sh("for i in $(seq 30); do (setsid sleep 10 &); done; sleep 10")).outcome).toBe("task-limit");
  });

  test("is never a fallback, and takes no CPU quota", async () => {
    await expect(setUp({ scope: "watch", limits: { cpuQuota: "50%" } })).rejects.toThrow("limits.cpuQuota");
    await expect(setUp({ scope: "off", limits: { memory: "1GiB" } })).rejects.toThrow('"watch"');
  });
});

describe("limits.disk", () => {
  const config = { limits: { disk: "8MiB" } };
  const write = (mebibytes, path) => `head -c ${mebibytes}M /dev/urandom >${path}`;

  test("counts what the run adds, and not what was there, a hole or another name of a file", async () => {
    const { sh, project } = await setUp(config);
    writeFileSync(join(project, "src/old"), Buffer.alloc(12 * MIB, 1));
    const { outcome, usage } = await sh(
      `${write(5, "src/new")}; ln src/new src/same; truncate -s 1G src/hole; sleep 0.3`,
    );
    expect(outcome).toBe("exited");
    expect(Math.round(usage.diskBytes / MIB)).toBe(5);
  });

  test("a neighbour that fills the same disk does not end the run", async () => {
    const { sh, root } = await setUp(config);
    const running = sh("sleep 2");
    await new Promise((resolve) => setTimeout(resolve, 1000));
    writeFileSync(join(root, "neighbour"), Buffer.alloc(12 * MIB, 1));
    expect((await running).outcome).toBe("exited");
  });

  test.for([
    ["the workspace and HOME together", `${write(5, "src/a")}; ${write(5, "~/b")}`],
    ["/tmp", write(10, "/tmp/watched-$$")],
    ["an open file without a name", `exec 3>src/a; rm src/a; ${write(10, "&3")}`],
  ])("ends a run that fills %s", async ([, script]) => {
    const { sh } = await setUp(config);
    const { outcome, stdout } = await sh(`${script}; sleep 15; echo outlived`);
    expect([outcome, stdout]).toEqual(["disk-limit", ""]);
  });

  test("is the outcome of a command that passed it and ended at once", async () => {
    const { sh } = await setUp(config);
    expect((await sh("fallocate -l 10M src/a")).outcome).toBe("disk-limit");
  });
});
