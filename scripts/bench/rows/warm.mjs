import { bubblewrap, rivalLine, sandboxRuntimeLibrary, tryRival } from "../rivals.mjs";
import { timeLine } from "../table.mjs";
import { medians } from "../timing.mjs";
import { runCaged } from "../world.mjs";

/** One run of `true` from a process that is already up. */
export async function measure({ world, rounds, rivals }) {
  const small = world();
  const cage = await small.cage();
  const bwrap = await tryRival("bubblewrap", () => bubblewrap(small));
  const contenders = { caged: () => runCaged(cage, ["true"]), plain: () => small.exec(["true"]) };
  const ms = await medians({ ...contenders, base: bwrap.run }, rounds(200), { warmUp: 30 });
  await cage.close();
  const work = 'cage.run(["true"])';
  if (bwrap.absent) return [timeLine(work, ms.caged, ["uncaged", ms.plain]), rivalLine(bwrap)];

  // Afterwards, because loading it makes this process bigger and every spawn slower.
  const cleanUps = [];
  const srt = await tryRival("sandbox-runtime's library", () => sandboxRuntimeLibrary(small, rivals, cleanUps));
  const later = await medians({ srt: srt.run, base: bwrap.run }, rounds(30));
  for (const cleanUp of cleanUps) await cleanUp();
  return [
    timeLine(work, ms.caged, ["bubblewrap", ms.base], 2.2),
    timeLine("uncaged", ms.plain, ["bubblewrap", ms.base]),
    rivalLine(srt, later.srt, ["bubblewrap", later.base]),
  ];
}
