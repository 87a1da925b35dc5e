import type { Warning } from "../../../core/contract/errors.js";
import { digestOf, MIB, Refused, type Version } from "../files.js";
import type { VettedRun } from "../run.js";
import { dropHeld, heldAt, writeHeld, type HeldRecord } from "./store.js";

export const HELD_BYTES: number = MIB;
const HELD_FILES = 100;
const MOST_NAMED = 5;

/** What one run has put aside for `runcage accept`. */
export class Holder {
  readonly #paths = new Set<string>();

  constructor(private readonly run: VettedRun) {}

  hold(path: string, real: Version | undefined, wanted: Version | undefined, tracked?: HeldRecord["tracked"]): void {
    const tooMany = this.#paths.size >= HELD_FILES && !this.#paths.has(path);
    if (tooMany || (wanted && wanted.content.length > HELD_BYTES)) {
      throw new Refused(
        `A run may have ${HELD_FILES} changes of ${HELD_BYTES / MIB} MiB held. Change it outside the cage.`,
      );
    }
    const { id, startedAt, workspace, baseline } = this.run;
    const content = wanted?.content.toString("base64") ?? null;
    const change = { path, base: digestOf(real), content, executable: wanted?.executable ?? false, tracked };
    writeHeld(baseline.site.stateDir, { id, startedAt, workspace, ...change });
    this.#paths.add(path);
  }

  /** git has moved on from what it wanted there. A change by another program still waits. */
  dropTracked(path: string): void {
    const { stateDir } = this.run.baseline.site;
    if (!heldAt(stateDir, path)?.tracked) return;
    dropHeld(stateDir, path);
    this.#paths.delete(path);
  }

  warnings(): Warning[] {
    if (this.#paths.size === 0) return [];
    const rest = this.#paths.size - MOST_NAMED;
    const named = [...this.#paths].slice(0, MOST_NAMED).join(", ") + (rest > 0 ? ` and ${rest} more` : "");
    const remedy = `\`runcage accept ${this.run.id}\` shows the changes and installs them; with --discard it drops them.`;
    return [
      {
        code: "CHANGES_HELD",
        message: `The run's changes to ${named} are held: the files are as they were. ${remedy}`,
      },
    ];
  }
}
