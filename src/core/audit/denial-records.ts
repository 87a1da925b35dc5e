// Each run's denials, for `runcage denials`. Their targets are text that the run chose, so they are kept here for a
// while, and never in the audit log.
import { appendFileSync, existsSync, lstatSync, mkdirSync, readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { readState } from "../state/state-files.js";
import type { ExplainedDenial } from "../contract/report.js";
import { isRegistered } from "./live.js";

const KEPT_RUNS = 200;
const KEPT_MS = 7 * 24 * 3600_000;

/** A denial that is recorded again replaces the earlier one, as when its count is known. */
export function recordDenials(stateDir: string, id: string, denials: ExplainedDenial[]): void {
  mkdirSync(join(stateDir, "denials"), { recursive: true, mode: 0o700 });
  const lines = denials.map((denial) => `${JSON.stringify(denial)}\n`);
  appendFileSync(join(stateDir, "denials", id), lines.join(""), { mode: 0o600 });
}

/** In the order of their first refusal. Undefined if the run has no record. */
export function recordedDenials(stateDir: string, id: string): ExplainedDenial[] | undefined {
  const text = readState(join(stateDir, "denials", id));
  if (text === undefined) return undefined;
  // What follows the last newline is still being written.
  const denials = text.split("\n").slice(0, -1).flatMap(parseLine);
  return [...new Map(denials.map((denial) => [`${denial.operation} ${denial.target}`, denial])).values()];
}

export function pruneDenials(stateDir: string): void {
  for (const path of staleDenialRecords(stateDir)) rmSync(path, { force: true });
}

/** The paths of the records of all but the newest runs, and of old ones. */
export function staleDenialRecords(stateDir: string): string[] {
  const directory = join(stateDir, "denials");
  const records = (existsSync(directory) ? readdirSync(directory) : []).map((id) => ({
    id,
    ageMs: Date.now() - (lstatSync(join(directory, id), { throwIfNoEntry: false })?.mtimeMs ?? 0),
  }));
  return records
    .sort((one, other) => one.ageMs - other.ageMs)
    .filter(({ id, ageMs }, at) => (at >= KEPT_RUNS || ageMs > KEPT_MS) && !isRegistered(stateDir, id))
    .map(({ id }) => join(directory, id));
}

/** A full disk can leave half a line. */
function parseLine(line: string): ExplainedDenial[] {
  try {
    return [JSON.parse(line) as ExplainedDenial];
  } catch {
    return [];
  }
}
