// Each checkout has a directory in stateDir/checkouts/vFORMAT. Of what is in it, a run gets only `work` and its HOME.
import { existsSync } from "node:fs";
import { CageError } from "../../core/contract/errors.js";
import { readState } from "../../core/state/state-files.js";
import { Disk } from "../../core/policy/disk.js";

const FORMAT = 1;
export const CHECKOUT_ID = /^[0-9a-f]{20}$/;

export interface Stored {
  id: string;
  directory: string;
  /** The workspace. */
  work: string;
  /** A bare repository with all that the checkout started from. `diff` and `reset` trust this one alone. */
  base: string;
  /** The kept homes of its runs. */
  homes: string;
  /** Holds the base commit. It is written last and removed first, so a checkout that has it is whole. */
  record: string;
  /** One empty file for each use under way. Its own time is that of the last use. */
  uses: string;
}

export function checkoutsDirectory(stateDir: string): string {
  return `${new Disk().trace(stateDir).real}/checkouts/v${FORMAT}`;
}

export function storedAt(stateDir: string, id: string): Stored {
  if (!CHECKOUT_ID.test(id)) throw notFound(id);
  const directory = `${checkoutsDirectory(stateDir)}/${id}`;
  return {
    id,
    directory,
    work: `${directory}/work`,
    base: `${directory}/base.git`,
    homes: `${directory}/homes`,
    record: `${directory}/base-commit`,
    uses: `${directory}/uses`,
  };
}

export function baseCommitOf({ id, record }: Stored): string {
  const commit = readState(record);
  if (!commit) throw notFound(id);
  return commit;
}

/** Only a `reset()` that was killed leaves a checkout without one. */
export function requireWorkspace({ id, work }: Stored): void {
  if (existsSync(work)) return;
  throw new CageError("WORKSPACE_INVALID", `The checkout ${id} has lost its files. Call its reset().`);
}

export function notFound(id: string): CageError {
  const cause = "it was disposed of, removed by gc, or made with another stateDir";
  const message = `There is no checkout ${JSON.stringify(id.slice(0, 80))}: ${cause}. Make one with cage.checkout({ repo }).`;
  return new CageError("CHECKOUT_NOT_FOUND", message);
}
