import { appendFileSync, writeFileSync } from "node:fs";
import { pruneDenials, recordDenials } from "../audit/denial-records.js";
import { fsPath } from "../base/names.js";
import { printable } from "../base/printable.js";
import { messageOf } from "../base/errors.js";
import type { ExplainedDenial } from "../contract/report.js";
import type { Network } from "../contract/settings.js";
import { describeRefusal, FILTER_RULE } from "../enforce/refusals.js";
import { OWN_ARCHITECTURE } from "../enforce/syscalls.js";
import type { BrokerDenial } from "../helper/ending.js";
import { withGitOffers } from "../policy/git/offer.js";
import type { Policy } from "../policy/policy.js";
import { explainDenials } from "../policy/remedy.js";
import { remedyWith } from "../policy/remedy-text.js";
import type { Run } from "./context.js";

/** For each rule, so that a search through unreadable files cannot silence a refused host. */
const MOST_TOLD = 5000;
const MOST_CAUSES = 5;

/** What became of a read of a closed file that a feature was asked about. Its text replaces the usual remedy. */
export interface ReadNote {
  /** Whether the reader got another file in its place. */
  served: boolean;
  text: string;
}

/** The one way that a run's denials take, whether the broker or the proxy refused: live, and into the report. */
export class Denials {
  /** By rule, each operation and target. */
  readonly #told = new Map<string, Set<string>>();
  readonly #readNotes = new Map<string, ReadNote>();
  readonly #causes = new Map<string, Set<string>>();
  /** Those that have not been tried yet. A second try is somebody else's. */
  readonly #startUpHosts: Set<string>;

  constructor(
    private readonly run: Run,
    private readonly policy: Pick<Policy, "site" | "holes" | "grants">,
    private readonly network: Network,
    /** What `$RUNCAGE_DENIALS` names. */
    private readonly file: string,
  ) {
    this.#startUpHosts = new Set(run.request.startUpHosts);
  }

  createFile(): void {
    writeFileSync(fsPath(this.file), "");
  }

  /** Tells of the first refusal of each operation on each target. The refused call waits until this has returned. */
  readonly record = (refused: BrokerDenial): void => {
    const isStartUp = this.#startUpHosts.delete(refused.target);
    const denial = isStartUp ? { ...refused, harmless: true } : refused;
    const key = `${denial.operation} ${denial.target} ${denial.harmless === true}`;
    const told = this.#told.get(denial.rule) ?? new Set();
    if (told.has(key)) return;
    if (told.size >= MOST_TOLD)
      return this.run.warn(
        "DENIALS_UNTOLD",
        `One rule refused more than ${MOST_TOLD} things. Those past that number were not announced.`,
      );
    told.add(key);
    this.#told.set(denial.rule, told);
    this.#writing(() => this.explain([denial]).forEach((explained) => this.#tell(explained)));
  };

  explain(denials: BrokerDenial[]): ExplainedDenial[] {
    const explained = withGitOffers(
      explainDenials(denials, this.policy, this.network).map(withCallName),
      this.policy.site,
    );
    return explained.map((denial) => this.#withCauses(this.#withNote(denial)));
  }

  /** Why the supervisor would not make a change to a protected path. The broker's denial follows. */
  readonly addCause = (path: string, cause: string): void => {
    const causes = this.#causes.get(path) ?? new Set();
    if (causes.size >= MOST_CAUSES || this.#causes.size >= MOST_TOLD) return;
    causes.add(cause);
    this.#causes.set(path, causes);
  };

  /** One denial counts all reads of a path, and one that failed outranks those that got a stand-in. */
  noteRead(path: string, note: ReadNote): void {
    if (!note.served || !this.#readNotes.has(path)) this.#readNotes.set(path, note);
  }

  /** Gives the report's list, and brings the counts of the run's record up to it. */
  conclude(denials: BrokerDenial[]): ExplainedDenial[] {
    if (denials.length === 0) return [];
    const explained = this.explain(denials.map((denial) => this.#withStartUp(denial)));
    this.#writing(() => {
      recordDenials(this.policy.site.stateDir, this.run.id, explained);
      pruneDenials(this.policy.site.stateDir);
    });
    return explained;
  }

  #withStartUp(denial: BrokerDenial): BrokerDenial {
    const isStartUp = denial.count === 1 && this.run.request.startUpHosts?.includes(denial.target);
    return isStartUp ? { ...denial, harmless: true } : denial;
  }

  #withNote(denial: ExplainedDenial): ExplainedDenial {
    const note = this.#readNotes.get(denial.target);
    if (!note || denial.operation !== "read") return denial;
    return { ...denial, remedy: remedyWith(note.text), ...(note.served && { standIn: true }) };
  }

  #withCauses(denial: ExplainedDenial): ExplainedDenial {
    const causes = this.#causes.get(denial.target);
    return causes
      ? { ...denial, remedy: { ...denial.remedy, text: [...causes, denial.remedy.text].join(" ") } }
      : denial;
  }

  #tell(denial: ExplainedDenial): void {
    const { id, request } = this.run;
    const { operation, target, rule, remedy, harmless } = denial;
    const text = `${operation} ${target} (${rule}): ${remedy.text}`;
    // probe denial-escaped: text
    const line = printable(text);
    this.#writing(() => {
      if (!harmless) appendFileSync(fsPath(this.file), `${line}\n`);
      recordDenials(this.policy.site.stateDir, id, [denial]);
    });
    // Whether it throws or rejects.
    new Promise((resolve) => resolve(request.onDenial?.(structuredClone(denial)))).catch((error: unknown) => {
      const cause = `onDenial threw, and may have missed a denial that this report lists: ${String(error)}`;
      this.run.warn("LISTENER_FAILED", cause);
    });
  }

  #writing(work: () => void): void {
    try {
      work();
    } catch (error) {
      this.run.warn("DENIALS_UNTOLD", `$RUNCAGE_DENIALS and \`runcage denials\` may lack some: ${messageOf(error)}`);
    }
  }
}

function withCallName(denial: ExplainedDenial): ExplainedDenial {
  if (denial.rule !== FILTER_RULE) return denial;
  const { target, rule, remedy } = describeRefusal(denial.target, OWN_ARCHITECTURE);
  return { ...denial, target, rule, remedy: remedyWith(remedy) };
}
