import { join } from "node:path";
import { root } from "../../common.mjs";
import { timeLine } from "../table.mjs";
import { medians } from "../timing.mjs";
import { runCaged, timedInside } from "../world.mjs";

const FILES = 10_000;
const DEPTHS = [500, 1000, 2000];
/** Python repeats an interrupted open by itself, and none of these. */
const INTERRUPTED = `
import os, signal
signal.signal(signal.SIGCHLD, lambda *_: None)
count = 0
def call(function, *paths):
    global count
    while True:
        try: return function(*paths)
        except InterruptedError: count += 1
for turn in range(4000):
    if turn % 4 == 0: os.posix_spawn("/bin/true", ["true"], {})
    call(os.mkdir, "src/a"); call(os.rename, "src/a", "src/b"); call(os.rmdir, "src/b")
print(count)`;

/** What single file calls cost, without the cage's start. A static program cannot load the library. */
export async function measure({ world, rounds }) {
  const { sh, exec, cage: makeCage } = world();
  const source = join(root, "scripts/bench/files.c");
  sh('cc -O2 "$1" -o src/dynamic; cc -O2 -static "$1" -o src/static', source);
  const cage = await makeCage();
  const inCage = async (argv) => (await runCaged(cage, argv)).stdout;
  const compare = async (work, script) => {
    const ms = await medians({ caged: timedInside(inCage, script), plain: timedInside(exec, script) }, rounds(3));
    return timeLine(work, ms.caged, ["uncaged", ms.plain]);
  };
  const lines = [
    await compare("create, rename and remove 10,000 files", `cd src; ./dynamic flat ${FILES}`),
    await compare("the same, as a static program", `cd src; ./static flat ${FILES}`),
    await compare("the same, dynamic, beside a secret", `src/dynamic flat ${FILES}`),
  ];
  for (const depth of DEPTHS)
    lines.push(await compare(`nested mkdir, ${depth} deep, static`, `src/static deep ${depth}`));
  const interrupted = Number(await inCage(["python3", "-IS", "-c", INTERRUPTED]));
  await cage.close();
  const work = "EINTR in 12,000 calls of Python with a SIGCHLD handler";
  return [...lines, { work, measured: String(interrupted), goal: "0", met: interrupted === 0 }];
}
