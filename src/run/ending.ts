import { constants } from "node:os";
import type { Warning } from "../base/errors.js";
import type { Denial, Ending, Report } from "../contract/report.js";
import type { Limits } from "../contract/settings.js";

/** How a run ended, as the keeper tells it. */
export interface RunEnd {
  ending: Ending;
  usage: Report["usage"];
  denials: Denial[];
  denialsDropped: boolean;
  /** Whether the run may have added a name to a directory. Known only with the broker. */
  wrote: boolean;
  warnings: Warning[];
}

/** The share of the limit that must show as used. The kernel's limit goes by samples, which a busy machine inflates. */
const CPU_SHARE: Record<string, number> = { SIGXCPU: 0.2, SIGKILL: 0.9 };

/** Reads the keeper's "ended" message, which `native/keeper/keeper.c` writes. */
export function readEnd([reason = "lost", ...fields]: string[], limits: Limits): RunEnd {
  const [
    ended,
    status = 0,
    commandCpuMs = 0,
    cpuMs = 0,
    peakMemoryBytes = 0,
    outputBytes = 0,
    survivors,
    clean,
    wrote,
    dropped,
  ] = fields.splice(0, 10).map(Number);
  const denials: Denial[] = [];
  for (let at = 0; at < fields.length; at += 4) {
    const [operation = "", target = "", rule = "", count] = fields.slice(at, at + 4);
    denials.push({ operation, target, rule, count: Number(count) });
  }
  const signal = ended && status & 0x7f ? signalName(status & 0x7f) : null;
  const exitCode = ended && !signal ? status >> 8 : null;
  const spentCpu = commandCpuMs >= (limits.cpuTime ?? Infinity) * (CPU_SHARE[signal ?? ""] ?? Infinity);
  const outcome = reason !== "exit" ? reason : spentCpu ? "cpu-limit" : signal ? "signaled" : "exited";
  return {
    ending: { outcome, exitCode, signal } as Ending,
    usage: { cpuMs, peakMemoryBytes, outputBytes },
    denials,
    denialsDropped: dropped === 1,
    wrote: wrote === 1,
    warnings: [
      ...(survivors
        ? [
            {
              code: "PROCESSES_LEFT",
              message: "Some processes did not die of SIGKILL, as on a hung file system. They are still caged.",
            },
          ]
        : []),
      ...(clean
        ? []
        : [{ code: "FILES_LEFT", message: "Not all that the run made in /tmp or /dev/shm could be removed." }]),
    ],
  };
}

/** The end of a run whose keeper died before it could tell. */
export function lostEnd(): RunEnd {
  const message =
    "The keeper was killed, so this run's usage and denials are unknown. Its processes were ended if the broker or a scope was left to do so.";
  return {
    ending: { outcome: "lost", exitCode: null, signal: null },
    usage: { cpuMs: 0, peakMemoryBytes: 0, outputBytes: 0 },
    denials: [],
    denialsDropped: false,
    wrote: true,
    warnings: [{ code: "KEEPER_LOST", message }],
  };
}

function signalName(number: number): string {
  return Object.entries(constants.signals).find(([, each]) => each === number)?.[0] ?? `SIG${number}`;
}
