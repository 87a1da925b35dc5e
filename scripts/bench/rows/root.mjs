import { bubblewrap, rivalLine, tryRival } from "../rivals.mjs";
import { timeLine } from "../table.mjs";
import { medians } from "../timing.mjs";
import { runCaged } from "../world.mjs";

/** A warm run as root, whose survey also looks through /etc. No other row runs as root. */
export async function measure({ world, rounds }) {
  const work = 'cage.run(["true"]), as root';
  if (process.getuid() !== 0) return [{ work, against: "left out: it needs root" }];
  const small = world();
  const bwrap = await tryRival("bubblewrap", () => bubblewrap(small));
  if (bwrap.absent) return [rivalLine(bwrap)];
  const cage = await small.cage();
  const ms = await medians({ caged: () => runCaged(cage, ["true"]), base: bwrap.run }, rounds(50), { warmUp: 30 });
  await cage.close();
  return [timeLine(work, ms.caged, ["bubblewrap", ms.base])];
}
