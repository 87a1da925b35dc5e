// Joins what the audit log, the snapshots, the guard and the records of denials know of one run.
import { recordedDenials } from "../core/audit/denial-records.js";
import { listRuns } from "../core/audit/live.js";
import { readLog } from "../core/audit/log-reader.js";
import { checkOptions, DIFF_OPTIONS } from "../core/config/options.js";
import type { DiffOptions } from "../core/contract/changes.js";
import type { LogEntry } from "../core/contract/evidence.js";
import type { Review } from "../core/contract/review.js";
import { heldChanges } from "../guard/held/accept.js";
import { readHeld } from "../guard/stored/held.js";
import { diffIn } from "./changes.js";
import { loggedRun } from "./denials.js";
import { changesFor, isNotFound } from "./review-changes.js";
import { findingsFor } from "./review-findings.js";

export async function reviewIn(stateDir: string, choice: DiffOptions): Promise<Review> {
  checkOptions(choice, DIFF_OPTIONS);
  const { id, workspace } = await findRun(stateDir, choice);
  // Asked before the log is read, so that a run which ends in between does not pass for a killed one.
  const isLive = listRuns(stateDir).some((run) => run.id === id);
  const entries = await readLog(stateDir, { id });
  const start = entries.find((entry) => entry.event === "start");
  const end = entries.find((entry) => entry.event === "end");
  const state = stateOf(entries, isLive);
  const run = { id, workspace, state, start, end };
  const { gaps, ...findings } = await findingsFor(stateDir, run);
  const changed = await changesFor(stateDir, run, choice);
  gaps.push(...changed.gaps);
  const denials = recordedDenials(stateDir, id);
  if (!denials && (end ? end.denials.length > 0 : !start)) {
    gaps.push({ part: "denials", message: "What the run was refused is no longer stored." });
  }
  if (start?.network.mode === "open") {
    gaps.push({
      part: "connections",
      message: "The network was open, so the hosts that it reached were not recorded.",
    });
  }
  const isHolding = readHeld(stateDir).some((record) => record.id === id);
  return {
    id,
    ...(start?.label !== undefined && { label: start.label }),
    ...(start?.agent !== undefined && { agent: start.agent }),
    command: start?.command ?? null,
    workspace: changed.workspace ?? workspace,
    startedAt: start?.at ?? null,
    state,
    end: end ? { outcome: end.outcome, exitCode: end.exitCode, signal: end.signal, durationMs: end.durationMs } : null,
    ...findings,
    held: isHolding ? heldChanges(stateDir, { id }).changes : [],
    changes: changed.changes,
    denials: denials ?? [],
    allowed: entries.flatMap(allowedBy),
    gaps,
  };
}

/** The snapshots also know a project that was moved, and a run from before the audit log was rotated. */
async function findRun(stateDir: string, choice: DiffOptions): Promise<{ id: string; workspace: string }> {
  try {
    return await loggedRun(stateDir, choice);
  } catch (error) {
    if (!isNotFound(error)) throw error;
    const { id, root } = await diffIn(stateDir, choice).catch((other: unknown) => {
      throw isNotFound(other) ? error : other;
    });
    return { id, workspace: root };
  }
}

function stateOf(entries: LogEntry[], isLive: boolean): Review["state"] {
  if (entries.some(({ event }) => event === "end")) return "ended";
  if (entries.some(({ event }) => event === "abandoned")) return "not-started";
  return isLive ? "live" : "unrecorded";
}

function allowedBy(entry: LogEntry): string[] {
  return entry.event === "allowed" ? [...entry.hosts, ...(entry.sockets ?? []), ...(entry.keep ?? [])] : [];
}
