import { constants } from "node:os";
import type { Warning } from "../contract/errors.js";
import type { Denial, Ending, Report } from "../contract/report.js";
import type { Limits } from "../contract/settings.js";
import type { Fields, Message } from "./wire.js";

export interface BrokerDenial extends Denial {
  harmless?: boolean;
  /** The target's last name is a secret's. */
  secretName?: boolean;
}

/** How a run ended, as the keeper tells it. */
export interface RunEnd {
  ending: Ending;
  usage: Report["usage"];
  denials: BrokerDenial[];
  denialsDropped: boolean;
  warnings: Warning[];
}

/** The share of the limit that must show as used. The kernel's limit goes by samples, which a busy machine inflates. */
const CPU_SHARE: Record<string, number> = { SIGXCPU: 0.2, SIGKILL: 0.9 };

const STREAMS: Partial<Record<string, string>> = { 1: "stdout", 2: "stderr" };

const PROCESSES_LEFT: Warning = {
  code: "PROCESSES_LEFT",
  message: "Some processes did not die of SIGKILL, as on a hung file system. They are still caged.",
};
const FILES_LEFT: Warning = {
  code: "FILES_LEFT",
  message: "Not all that the run made in /tmp or /dev/shm could be removed.",
};

/** Reads the keeper's "ended" message, which `native/keeper/keeper.c` writes. */
export function readEnd(message: Message, limits: Limits): RunEnd {
  const { fields, records } = message;
  const lostOutput = readLostOutput(message);
  const warnings: Warning[] = lostOutput ? [lostOutput] : [];
  if (fields.survivors === "1") warnings.push(PROCESSES_LEFT);
  if (fields.clean !== "1") warnings.push(FILES_LEFT);
  if (Number(fields.refusedTasks) > 0) warnings.push(tasksRefused(Number(fields.refusedTasks)));
  return {
    ending: readEnding(fields, limits, lostOutput !== undefined),
    usage: {
      cpuMs: Number(fields.cpuMs),
      peakMemoryBytes: Number(fields.peakMemoryBytes),
      outputBytes: Number(fields.outputBytes),
      ...(limits.disk !== undefined && { diskBytes: Number(fields.diskBytes) }),
    },
    denials: records.filter(({ name }) => name === "denial").map((record) => readDenial(record.fields)),
    denialsDropped: fields.denialsDropped === "1",
    warnings,
  };
}

export function readDenial(fields: Fields): BrokerDenial {
  const { operation = "", target = "", rule = "", count, harmless, secretName } = fields;
  return { operation, target, rule, count: Number(count), harmless: harmless === "1", secretName: secretName === "1" };
}

/** The output that could not be written, from the records `lost-output` of `native/keeper/relay.c`. */
export function readLostOutput({ records }: Message): Warning | undefined {
  const lost = records.filter(({ name }) => name === "lost-output");
  if (lost.length === 0) return undefined;
  const causes = lost.map(({ fields }) => `${STREAMS[fields.fd ?? ""]}: ${fields.description}`).join("; ");
  const remedy = "Make room where it goes, or send it elsewhere, and run the command again.";
  return { code: "OUTPUT_FAILED", message: `The command's output was not written whole (${causes}). ${remedy}` };
}

/** The end of a run whose keeper died before it could tell, with the denials that the broker told as they happened. */
export function lostEnd(denials: Denial[]): RunEnd {
  const message =
    "The keeper was killed, so this run's usage is unknown, and its denials are not counted. Its processes were ended, unless the broker was killed too and the run had no systemd scope.";
  return {
    ending: { outcome: "lost", exitCode: null, signal: null },
    usage: { cpuMs: 0, peakMemoryBytes: 0, outputBytes: 0 },
    denials,
    denialsDropped: false,
    warnings: [{ code: "KEEPER_LOST", message }],
  };
}

function tasksRefused(count: number): Warning {
  const cause = `The run was at its task limit, so ${count} of its new processes and threads failed with EAGAIN`;
  return { code: "TASK_LIMIT", message: `${cause}. Raise limits.tasks (--tasks).` };
}

function readEnding(
  { reason = "lost", commandEnded, status, commandCpuMs }: Fields,
  limits: Limits,
  outputLost: boolean,
): Ending {
  const ended = commandEnded === "1";
  const signalNumber = Number(status) & 0x7f;
  const signal = ended && signalNumber ? signalName(signalNumber) : null;
  const exitCode = ended && !signal ? Number(status) >> 8 : null;
  if (reason !== "exit") return { outcome: reason, exitCode, signal } as Ending;
  const spentCpu = Number(commandCpuMs) >= (limits.cpuTime ?? Infinity) * (CPU_SHARE[signal ?? ""] ?? Infinity);
  if (spentCpu) return { outcome: "cpu-limit", exitCode, signal };
  if (outputLost) return { outcome: "output-failed", exitCode, signal };
  return { outcome: signal ? "signaled" : "exited", exitCode, signal } as Ending;
}

function signalName(number: number): string {
  return Object.entries(constants.signals).find(([, each]) => each === number)?.[0] ?? `SIG${number}`;
}
