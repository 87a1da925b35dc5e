import { spawn } from "node:child_process";
import { speedLine } from "../table.mjs";
import { medians } from "../timing.mjs";
import { CLI } from "../world.mjs";

const GIB = 1024 ** 3;
const PRODUCER = ["dd", "if=/dev/zero", "bs=128K", "count=8192", "status=none"];

/** One GiB from the command to a reader, start-up included. */
export async function measure({ world, rounds }) {
  const small = world();
  const piped = (argv) => async () => expectAll(await small.exec(["sh", "-c", '"$@" | wc -c', "sh", ...argv]));
  const caged = (...options) => piped([process.execPath, CLI, "run", ...options, "--", ...PRODUCER]);
  const cage = await small.cage();
  const contenders = {
    pipe: piped(PRODUCER),
    cli: caged(),
    limited: caged("--max-output", "2GiB"),
    child: () => drain(spawn(PRODUCER[0], PRODUCER.slice(1)).stdout),
    async library() {
      const live = await cage.spawn(PRODUCER);
      await Promise.all([drain(live.stdout), live.result]);
    },
  };
  const ms = await medians(contenders, rounds(3));
  await cage.close();
  return [
    speedLine("1 GiB through stdout", ms.cli, ["pipe", ms.pipe]),
    speedLine("the same under --max-output", ms.limited, ["pipe", ms.pipe]),
    speedLine("the same from cage.spawn", ms.library, ["child_process", ms.child]),
  ];
}

async function drain(stream) {
  let size = 0;
  for await (const chunk of stream) size += chunk.length;
  expectAll(size);
}

function expectAll(size) {
  if (Number(size) !== GIB) throw new Error(`${size} bytes arrived, not ${GIB}.`);
}
