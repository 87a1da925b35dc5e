// `run --json` holds the command's output, as the library's `run()` does. Its input stays that of the command line.
import { collect } from "../../core/base/collect.js";
import { resolveSettings } from "../../core/config/settings.js";
import type { CageConfig, LiveRun, SpawnOptions } from "../../index.js";

/** As JSON it may take six times as much, which a string can just hold. */
const MOST_OUTPUT = 64 << 20;

export function captureOptions(config: CageConfig): SpawnOptions {
  const output = Math.min(resolveSettings(config).limits.output ?? MOST_OUTPUT, MOST_OUTPUT);
  return { stdio: ["inherit", "pipe", "pipe"], limits: { output } };
}

export async function captureOutput(live: LiveRun): Promise<{ stdout: string; stderr: string }> {
  const [stdout, stderr] = await Promise.all([collect(live.stdout), collect(live.stderr)]);
  return { stdout: stdout.toString(), stderr: stderr.toString() };
}
