// What only a run's end finds: planted files, warnings and the hosts that it reached.
import { lstatSync } from "node:fs";
import { readLog } from "../core/audit/log-reader.js";
import { recordedNotes } from "../core/audit/run-notes.js";
import { fsPath } from "../core/base/names.js";
import type { Warning } from "../core/contract/errors.js";
import type { EndEvent, StartEvent } from "../core/contract/evidence.js";
import type { Review, ReviewGap } from "../core/contract/review.js";
import type { RunNotes } from "../core/state/kinds.js";
import { EARLIER, untoldOf } from "../guard/planted/untold.js";

export interface ReviewedRun extends Pick<Review, "id" | "workspace" | "state"> {
  start: StartEvent | undefined;
  end: EndEvent | undefined;
}

type Findings = Pick<Review, "planted" | "warnings" | "connections" | "gaps">;

const NONE = { planted: [], warnings: [], connections: [] };

export async function findingsFor(stateDir: string, { id, state, start, end }: ReviewedRun): Promise<Findings> {
  const notes = recordedNotes(stateDir, id);
  if (notes) return { ...fromNotes(notes), gaps: [] };
  if (end) return { ...NONE, gaps: onlyCounted(end) };
  if (state === "not-started") return { ...NONE, gaps: [] };
  if (state === "live") {
    const gaps: ReviewGap[] = [
      { part: "planted", message: "Planted files are searched for when the run ends." },
      { part: "connections", message: "The hosts that it reaches are listed when the run ends." },
    ];
    return { ...NONE, gaps };
  }
  if (start) return afterKill(stateDir, id);
  const message = "The audit log lacks this run, so how it ended, what it planted and what it reached are unknown.";
  return { ...NONE, gaps: [{ part: "run", message }] };
}

function fromNotes({ planted, plantedReasons = {}, warnings, connections }: RunNotes): Omit<Findings, "gaps"> {
  const described = planted.map((path) => ({ path, reason: plantedReasons[path] ?? "", exists: exists(path) }));
  return { planted: described, warnings, connections };
}

/** The run is no longer recent, or an older release ran it. */
function onlyCounted({ planted, warnings, connections }: EndEvent): ReviewGap[] {
  const gaps: ReviewGap[] = [];
  if (planted > 0) {
    const message = `The run planted files that a tool outside would obey: ${planted}. Their names are not stored.`;
    gaps.push({ part: "planted", message });
  }
  if (warnings.length > 0) {
    gaps.push({ part: "warnings", message: "Of its warnings, only the codes are stored.", cause: warnings.join(", ") });
  }
  if (connections > 0) {
    gaps.push({
      part: "connections",
      message: `The run made connections: ${connections}. Their hosts are not stored.`,
    });
  }
  return gaps;
}

/** The next run in the same place searches in the killed one's stead, and has the result among its warnings. */
async function afterKill(stateDir: string, id: string): Promise<Findings> {
  const untold = untoldOf(stateDir, id);
  const warnings = untold
    ? untold.messages.map((message) => ({ code: EARLIER, message }))
    : await toldLater(stateDir, id);
  const message = untold?.unsearched
    ? "The run was killed before the search for planted files. `runcage run -- true` in its workspace makes up for that."
    : "The run was killed before the search for planted files. What a later run found is a warning here, while it is stored.";
  const hosts: ReviewGap = { part: "connections", message: "The hosts that it reached were not recorded." };
  return { ...NONE, warnings, gaps: [{ part: "planted", message }, hosts] };
}

async function toldLater(stateDir: string, id: string): Promise<Warning[]> {
  const tellers = (await readLog(stateDir)).flatMap((entry) =>
    entry.event === "end" && entry.warnings.includes(EARLIER) ? entry.id : [],
  );
  const warnings = tellers.flatMap((teller) => recordedNotes(stateDir, teller)?.warnings ?? []);
  return warnings.filter(({ code, message }) => code === EARLIER && message.includes(id.slice(0, 8))).slice(0, 1);
}

/** A path that the run has put out of reach may still be there. */
function exists(path: string): boolean {
  try {
    return lstatSync(fsPath(path), { throwIfNoEntry: false }) !== undefined;
  } catch {
    return true;
  }
}
