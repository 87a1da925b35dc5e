// `--events FILE`: one JSON object a line, as things happen. The last is a `result` or an `error`.
import { messageOf } from "../../core/base/errors.js";
import { CageError, type CommandOptions, type JobEvent } from "../../index.js";
import type { Flags } from "./flags.js";
import { formatJson, write } from "./output.js";
import { printWait, printWarning } from "./progress.js";

type LastEvent = Extract<JobEvent, { type: "result" | "error" }>;

let descriptor: number | undefined;
let failure: unknown;

export async function openEvents(flags: Flags): Promise<void> {
  const typed = flags.events?.at(-1);
  if (typed === undefined) return;
  const { openOutputStream } = await import("./report-file.js");
  descriptor = openOutputStream(typed);
}

/** A failure does not cost the job its work: it is told at the end. No event follows it, as its line may be cut. */
export function emit(event: JobEvent): void {
  if (descriptor === undefined || failure) return;
  try {
    write(descriptor, formatJson(event, 0));
  } catch (error) {
    failure = error;
  }
}

/** Throws if some event could not be written. */
export function emitLast(event: LastEvent): void {
  emit(event);
  descriptor = undefined;
  if (!failure) return;
  const message = `The file of --events lacks its last events: ${messageOf(failure)}. Name one on a disk with room.`;
  throw new CageError("OUTPUT_FAILED", message, { started: true, reason: "other" });
}

/** The options with which a run or a turn tells of itself, on stderr and as events. */
export function listeners(): Pick<CommandOptions, "onDenial"> & Required<Pick<CommandOptions, "onWait" | "onWarning">> {
  return {
    onWait(message) {
      printWait(message);
      emit({ type: "waiting", message });
    },
    onWarning(warning) {
      printWarning(warning);
      emit({ type: "warning", ...warning });
    },
    ...(descriptor !== undefined && { onDenial: (denial) => emit({ type: "denial", ...denial }) }),
  };
}

/** Whether the signed report reaches the caller, who may then want the patch's digest in it. */
export function handsOutReport(flags: Flags): boolean {
  return Boolean(flags.report ?? flags.events ?? flags.json);
}
