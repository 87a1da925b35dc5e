// Where the outcome of a vetted change is written down: a held one for `runcage accept`, an installed one for an undo.
import type { StartedRun } from "../baseline/baseline.js";
import { digestOf, MIB, Refused, type Version } from "../files/versions.js";
import { dropHeld, heldAt, isByGit, writeHeld } from "../stored/held.js";
import { writeInstalled } from "../stored/journal.js";

/** Who made a change. A `resolution` is what a program saves over a file in which git has a conflict. */
type Origin = "git" | "program" | "resolution";

export const HELD_BYTES: number = MIB;
const HELD_FILES = 100;

/** Puts one run's changes aside for `runcage accept`. */
export class Holder {
  readonly #paths = new Set<string>();

  constructor(private readonly run: StartedRun) {}

  hold(path: string, real: Version | undefined, wanted: Version | undefined, origin: Origin): void {
    const isOneTooMany = this.#paths.size >= HELD_FILES && !this.#paths.has(path);
    if (isOneTooMany || (wanted && wanted.content.length > HELD_BYTES)) {
      throw new Refused(
        `At most ${HELD_FILES} changes of a run are held, of ${HELD_BYTES / MIB} MiB each. Change it outside the cage.`,
      );
    }
    const { id, startedAt, workspace, stateDir } = this.run;
    const base = digestOf(real);
    const replaced = heldAt(stateDir, path);
    // What a program saves takes the place of git's change, and leaves git's index as far ahead of the file as it was.
    // probe saved-over-git-stays-gits: false
    const followsGit = replaced !== undefined && isByGit(replaced) && replaced.base === base;
    writeHeld(stateDir, {
      id,
      startedAt: startedAt.toISOString(),
      workspace,
      path,
      base,
      content: wanted?.content.toString("base64") ?? null,
      executable: wanted?.executable ?? false,
      byGit: origin !== "program" || followsGit,
      saved: origin !== "git",
    });
    this.#paths.add(path);
  }

  /** git has moved on from what it wanted there. What another program saved still waits. */
  dropGitsChange(path: string): void {
    const { stateDir } = this.run;
    const record = heldAt(stateDir, path);
    if (!record || !isByGit(record)) return;
    if (record.saved) return writeHeld(stateDir, { ...record, byGit: false });
    dropHeld(stateDir, path);
    this.#paths.delete(path);
  }
}

/** Call when the change has been made. */
export function noteInstalled(
  run: StartedRun,
  path: string,
  before: Version | undefined,
  after: Version | undefined,
): void {
  if (run.baseline.site.settings.undo === "off") return;
  writeInstalled(run.stateDir, run.id, { path, before, after: digestOf(after) });
}
