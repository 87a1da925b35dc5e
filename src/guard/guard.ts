import { endedAmong } from "../core/audit/live.js";
import { CageError, type Warning } from "../core/contract/errors.js";
import { messageOf } from "../core/state/state-files.js";
import { baselineOf, findPlanted, type Baseline } from "./planted/planted.js";
import { namesIn } from "../features/undo/store/store.js";
import { isUntouched, placeMarkers, removeMarker } from "./vetted/history/markers.js";
import type { VettedRun } from "./vetted/run.js";
import type { Vetter } from "./vetted/vetter.js";
import type { Answerers } from "../core/helper/questions.js";
import type { Denials } from "../core/run/denials.js";
import type { Guard } from "../core/run/feature.js";

export const guard: Guard = (run) => {
  const { id, plan, privateDirectory } = run;
  const { helper } = run.context;
  const vetting = new Vetting({ id, workspace: plan.workspace, privateDirectory, helper }, run.denials);
  let baseline: Baseline;
  let startedMs: number;
  return {
    answerers: vetting.answerers,
    begin(at) {
      baseline = baselineOf(run.policy);
      startedMs = at.getTime();
      vetting.begin(baseline, at);
      run.cleanUp.ifNotStarted(() => vetting.abandon());
    },
    finishWrites: () => vetting.finish(),
    // Both parts mostly wait for git, so they go side by side.
    async inspect(ended) {
      const searching = run.spec.settings.traits.runsTools
        ? findPlanted(baseline, { ...ended, workspace: plan.workspace, startedMs, helper })
        : { planted: [], warnings: [] };
      const [unrecorded, found] = await Promise.all([vetting.recordHistory(), searching]);
      return { ...found, warnings: [...unrecorded, ...found.warnings] };
    },
  };
};

/** A run's changes to protected paths. Most runs make none, so what judges them is loaded at the first question. */
class Vetting {
  #run: VettedRun | undefined;
  #vetter: Vetter | undefined;
  #last: Promise<unknown> = Promise.resolve();

  constructor(
    private readonly facts: Omit<VettedRun, "baseline" | "markers" | "startedAt">,
    private readonly denials: Denials,
  ) {}

  readonly answerers: Answerers = {
    "protected-change": (change, { thread, signal }) =>
      this.#inTurn(async () => {
        signal.throwIfAborted();
        const { Vetter } = await import("./vetted/vetter.js");
        this.#vetter ??= new Vetter(this.#run as VettedRun, this.denials.addCause);
        return this.#vetter.answer(change, thread);
      }),
    settle: (_, { thread }) => this.#inTurn(async () => ({ allowed: (await this.#vetter?.settle(thread)) ?? false })),
  };

  /** Call before the command starts. */
  begin(baseline: Baseline, at: Date): void {
    try {
      this.#run = {
        ...this.facts,
        baseline,
        startedAt: at.toISOString(),
        markers: placeMarkers(baseline, this.facts.id),
      };
    } catch (cause) {
      const message = `The state of git's refs could not be saved: ${messageOf(cause)}. Make room in stateDir, or mend it.`;
      throw new CageError("STATE_UNAVAILABLE", message, { cause });
    }
  }

  /** For a command that never started. */
  abandon(): void {
    for (const marker of this.#run?.markers ?? []) removeMarker(marker);
  }

  /** Call after the run's last process has ended. */
  async finish(): Promise<Warning[]> {
    const run = this.#run as VettedRun;
    const warnings = await this.#inTurn(async () => (await this.#vetter?.finish()) ?? []);
    const { stateDir } = run.baseline.site;
    if (namesIn(`${stateDir}/held`).length > 0) {
      const { remindersFor } = await import("./vetted/held/accept.js");
      warnings.push(...remindersFor(stateDir, run.workspace, run.id));
    }
    return warnings;
  }

  /** Call after `finish`. Notes which commits the run brought in, so that no later run takes them for the user's. */
  async recordHistory(): Promise<Warning[]> {
    const run = this.#run as VettedRun;
    const { stateDir } = run.baseline.site;
    const warnings: Warning[] = [];
    const ended = (ids: string[]): string[] => endedAmong(stateDir, ids);
    for (const marker of run.markers) {
      try {
        if (isUntouched(marker)) removeMarker(marker);
        else await (await import("./vetted/history/brought.js")).recordBrought(run, marker, ended);
      } catch (error) {
        const effect = "Until a later run can, no newer commit counts as yours, and its protected files are held";
        const message = `The run's commits in ${marker.common} could not be recorded. ${effect}. ${messageOf(error)}`;
        warnings.push({ code: "HISTORY_UNRECORDED", message });
      }
    }
    return warnings;
  }

  /** One at a time, and answered in the order of asking. */
  #inTurn<Result>(work: () => Promise<Result>): Promise<Result> {
    const result = this.#last.then(work);
    this.#last = result.catch(() => {});
    return result;
  }
}
