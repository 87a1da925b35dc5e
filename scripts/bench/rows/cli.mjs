import { codexSandbox, rivalLine, sandboxRuntimeCli, tryRival } from "../rivals.mjs";
import { timeLine } from "../table.mjs";
import { medians } from "../timing.mjs";
import { CLI } from "../world.mjs";

/** A cold start of each command, with only HOME and PATH set. Each has a home of its own, so none sees another's files. */
export async function measure({ world, rounds, rivals }) {
  const small = world();
  const srt = await tryRival("srt true", () => sandboxRuntimeCli(world("srt"), rivals));
  const codex = await tryRival("codex sandbox -- true", () => codexSandbox(world("codex"), rivals));
  const node = () => small.exec([process.execPath, "-e", "1"]);
  const caged = () => small.exec([process.execPath, CLI, "run", "--", "true"]);
  const ms = await medians({ caged, node }, rounds(50), { warmUp: 3 });
  const others = await medians({ srt: srt.run, codex: codex.run, node }, rounds(10));
  return [
    timeLine("runcage run -- true", ms.caged, ["node -e 1", ms.node], 2.7),
    rivalLine(srt, others.srt, ["node -e 1", others.node]),
    rivalLine(codex, others.codex, ["node -e 1", others.node]),
  ];
}
