import type { RunEnd } from "../helper/ending.js";
import type { Compiled } from "./compile.js";
import type { Run } from "./context.js";
import { nameKeptTmp } from "./kept-tmp.js";
import type { Surveyed } from "./survey.js";
import type { Started } from "./start.js";

export interface Ended {
  end: RunEnd;
  durationMs: number;
}

/** Waits until every process of the run has ended, closes its way out, finishes its vetted writes, and names what it saved in /tmp. */
export async function wait(
  { id, signal, request, limit }: Run,
  { planned }: Surveyed,
  { wayOut, guarded }: Compiled,
  started: Started,
): Promise<Ended> {
  const { command, helper } = started;
  const cancel = (): void => command.stop("cancelled");
  if (signal.aborted) cancel();
  signal.addEventListener("abort", cancel);
  void limit.due.then((outcome) => command.stop(outcome));
  // probe lost-input-reported: false
  if (request.input !== undefined) helper.streams.onInputLost(() => command.stop("stdin-failed"));

  const end = await command.ended;
  const durationMs = Math.round(Number(process.hrtime.bigint() - started.atNs) / 1e6);
  await wayOut.close();
  const vetted = await guarded.finishWrites();
  const kept = await nameKeptTmp(planned.policy.site, id);
  return { end: { ...end, warnings: [...end.warnings, ...kept, ...vetted] }, durationMs };
}
