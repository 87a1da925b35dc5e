import { setTimeout as sleep } from "node:timers/promises";
import { recordedDenials } from "../core/audit/denial-records.js";
import { listRuns } from "../core/audit/live.js";
import { readLog } from "../core/audit/log-reader.js";
import { chooseRun, runsAround, realDirectory } from "../core/base/choose-run.js";
import { CageError } from "../core/contract/errors.js";
import { CHOICE_OPTIONS, checkOptions } from "../core/config/options.js";
import type { RunChoice } from "../core/contract/changes.js";
import type { StartEvent } from "../core/contract/evidence.js";
import type { ExplainedDenial } from "../core/contract/report.js";

const POLL_MS = 200;
/** The run that is meant is nearly always among the log's last entries. */
const RECENT_ENTRIES = 500;

export async function readDenials(stateDir: string, choice: RunChoice): Promise<ExplainedDenial[]> {
  return denialsOf(stateDir, await idOf(stateDir, choice));
}

export async function* followDenials(stateDir: string, choice: RunChoice): AsyncGenerator<ExplainedDenial> {
  const id = await idOf(stateDir, choice);
  let told = 0;
  for (;;) {
    // Asked first, so that the last reading comes after the run's last denial.
    const isLive = listRuns(stateDir).some((run) => run.id === id);
    const denials = isLive ? (recordedDenials(stateDir, id) ?? []) : await denialsOf(stateDir, id);
    yield* denials.slice(told);
    told = denials.length;
    if (!isLive) return;
    await sleep(POLL_MS);
  }
}

/** The start of the run that is meant, live or ended. */
export async function loggedRun(stateDir: string, choice: RunChoice): Promise<StartEvent> {
  const starts = async (last?: number): Promise<(StartEvent & { startedAt: string })[]> =>
    (await readLog(stateDir, { last, id: choice.id })).flatMap((entry) =>
      entry.event === "start" ? { ...entry, startedAt: entry.at } : [],
    );
  const [recent] = choice.id === undefined ? runsAround(await starts(RECENT_ENTRIES), realDirectory(choice.cwd)) : [];
  return recent ?? chooseRun(await starts(), choice, "in the audit log");
}

/** A session that is still open is meant rather than a short run that came after its start. */
async function idOf(stateDir: string, choice: RunChoice): Promise<string> {
  checkOptions(choice, CHOICE_OPTIONS);
  const { id, workspace } = await loggedRun(stateDir, choice);
  const live = listRuns(stateDir).findLast((run) => run.workspace === workspace);
  return choice.id === undefined && live ? live.id : id;
}

async function denialsOf(stateDir: string, id: string): Promise<ExplainedDenial[]> {
  const denials = recordedDenials(stateDir, id);
  if (denials) return denials;
  const entries = await readLog(stateDir, { id, last: 1 });
  if (!entries.some((entry) => entry.event === "end" && entry.denials.length > 0)) return [];
  const remedy = "`runcage log --json` has their counts, and --report keeps them for good.";
  throw new CageError("RUN_NOT_FOUND", `The denials of run ${id} are no longer kept. ${remedy}`);
}
