import { constants } from "node:buffer";
import { collect } from "../base/collect.js";
import { CageError } from "../contract/errors.js";
import type { RunOptions, RunResult, StartRun } from "../contract/run.js";
import type { Limits } from "../contract/settings.js";

const DEFAULT_OUTPUT = 64 << 20;

/** Runs a command to its end, and holds its output in memory. */
export async function runBuffered(
  start: StartRun,
  argv: string[],
  options: RunOptions,
  limits: Limits,
): Promise<RunResult<string | Buffer>> {
  const { encoding = "utf8", ...rest } = options;
  const output = limits.output ?? DEFAULT_OUTPUT;
  // Hexadecimal takes two characters a byte.
  const most = encoding === "buffer" ? constants.MAX_LENGTH : constants.MAX_STRING_LENGTH / 2;
  if (output > most)
    throw new CageError(
      "CONFIG_INVALID",
      `limits.output is more than run() can hold (${most} bytes). Lower it, or use spawn().`,
    );
  const live = await start({
    ...rest,
    argv,
    limits: { ...rest.limits, output },
    stdio: [rest.input === undefined ? "ignore" : "pipe", "pipe", "pipe"],
  });
  const [report, ...bytes] = await Promise.all([live.result, collect(live.stdout), collect(live.stderr), live.flushed]);
  // Decoded once, so that a character split between chunks survives.
  const decode = (all: Buffer): string | Buffer => (encoding === "buffer" ? all : all.toString(encoding));
  return {
    ...report,
    stdout: decode(bytes[0]),
    stderr: decode(bytes[1]),
    ok: report.outcome === "exited" && report.exitCode === 0,
  };
}
