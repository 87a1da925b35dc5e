// `run --json` holds the command's output, as the library's `run()` does. Its input stays that of the command line.
import type { Readable } from "node:stream";
import { finished } from "node:stream/promises";
import { resolveSettings } from "../../core/config/settings.js";
import type { CageConfig, LiveRun, SpawnOptions } from "../../index.js";

/** As JSON it may take six times as much, which a string can just hold. */
const MOST_OUTPUT = 64 << 20;

export function captureOptions(config: CageConfig): SpawnOptions {
  const output = Math.min(resolveSettings(config).limits.output ?? MOST_OUTPUT, MOST_OUTPUT);
  return { stdio: ["inherit", "pipe", "pipe"], limits: { output } };
}

export async function captureOutput(live: LiveRun): Promise<{ stdout: string; stderr: string }> {
  const [stdout, stderr] = await Promise.all([textOf(live.stdout as Readable), textOf(live.stderr as Readable)]);
  return { stdout, stderr };
}

async function textOf(stream: Readable): Promise<string> {
  const chunks: Buffer[] = [];
  stream.on("data", (chunk: Buffer) => chunks.push(chunk));
  // A failure comes through the run's result.
  await finished(stream).catch(() => undefined);
  return Buffer.concat(chunks).toString();
}
