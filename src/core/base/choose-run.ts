import { realpathSync } from "node:fs";
import type { RunChoice } from "../contract/changes.js";
import { CageError } from "../contract/errors.js";
import { decodeName, fsPath, isWithin } from "./names.js";

export interface ChoosableRun {
  id: string;
  /** ISO 8601. */
  startedAt: string;
  /** A real path. */
  workspace: string;
}

/**
 * The run whose id starts with `id`, or else the newest of the nearest workspace around `cwd`.
 * `having` completes "No run ..." in an error, as in "with a snapshot".
 */
export function chooseRun<Run extends ChoosableRun>(runs: Run[], { id, cwd }: RunChoice, having: string): Run {
  if (id !== undefined) return runWithId(runs, id, having);
  const directory = realDirectory(cwd);
  const [newest] = runsAround(runs, directory);
  if (newest) return newest;
  const remedy =
    runs.length === 0
      ? "There is none elsewhere either."
      : "Change into the run's workspace, or give its id; `runcage log` lists them.";
  throw new CageError("RUN_NOT_FOUND", `No run ${having} had a workspace around ${directory}. ${remedy}`);
}

/** The runs of the nearest workspace around a real directory, newest first. */
export function runsAround<Run extends ChoosableRun>(runs: Run[], directory: string): Run[] {
  const around = runs.filter(({ workspace }) => isWithin(directory, workspace));
  const longest = around.reduce((length, { workspace }) => Math.max(length, workspace.length), 0);
  return around.filter(({ workspace }) => workspace.length === longest).sort(newestFirst);
}

export function newestFirst(one: Pick<ChoosableRun, "startedAt">, other: Pick<ChoosableRun, "startedAt">): number {
  return Date.parse(other.startedAt) - Date.parse(one.startedAt);
}

export function realDirectory(path: string = "."): string {
  try {
    return decodeName(realpathSync.native(fsPath(path), "buffer"));
  } catch (cause) {
    const message = `The directory ${path} is gone or out of reach. Change into the workspace.`;
    throw new CageError("WORKSPACE_INVALID", message, { cause });
  }
}

function runWithId<Run extends ChoosableRun>(runs: Run[], id: string, having: string): Run {
  const [match, another] = runs.filter((run) => id !== "" && run.id.startsWith(id));
  if (match && !another) return match;
  const cause = `${another ? "More than one run" : "No run"} ${having} has an id that starts with ${JSON.stringify(id)}`;
  throw new CageError("RUN_NOT_FOUND", `${cause}. \`runcage log\` lists the ids.`);
}
