import { appendFileSync, writeFileSync } from "node:fs";
import { pruneDenials, recordDenials } from "../audit/denial-records.js";
import type { Warning } from "../contract/errors.js";
import { fsPath } from "../base/names.js";
import { printable } from "../base/printable.js";
import { messageOf } from "../state/state-files.js";
import type { ExplainedDenial } from "../contract/report.js";
import type { CommandOptions } from "../contract/run.js";
import type { Network } from "../contract/settings.js";
import type { BrokerDenial } from "../helper/ending.js";
import type { Policy } from "../policy/policy.js";
import { withStandIn, type StandInOutcome } from "../policy/remedies/stand-ins.js";
import { explainDenials } from "../policy/remedy.js";

/** For each rule, so that a search through unreadable files cannot silence a refused host. */
const MOST_TOLD = 5000;
const MOST_CAUSES = 5;

/** Who is told of a run's denials. */
interface Audience {
  id: string;
  /** What `$RUNCAGE_DENIALS` names. */
  file: string;
  onDenial: CommandOptions["onDenial"];
}

/** The one way that a run's denials take, whether the broker or the proxy refused: live, and into the report. */
export class Denials {
  readonly warnings: Warning[] = [];
  /** By rule, each operation and target. */
  readonly #told = new Map<string, Set<string>>();
  readonly #standIns = new Map<string, StandInOutcome>();
  readonly #causes = new Map<string, Set<string>>();

  constructor(
    private readonly policy: Pick<Policy, "site" | "holes">,
    private readonly network: Network,
    private readonly audience: Audience,
  ) {}

  createFile(): void {
    writeFileSync(fsPath(this.audience.file), "");
  }

  /** Tells of the first refusal of each operation on each target. The refused call waits until this has returned. */
  readonly hear = (denial: BrokerDenial): void => {
    const key = `${denial.operation} ${denial.target}`;
    const told = this.#told.get(denial.rule) ?? new Set();
    if (told.has(key)) return;
    if (told.size >= MOST_TOLD) return this.warn("DENIALS_UNTOLD", `Only ${MOST_TOLD} denials of one rule are told.`);
    this.#told.set(denial.rule, told.add(key));
    this.#writing(() => this.explain([denial]).forEach((explained) => this.#tell(explained)));
  };

  explain(denials: BrokerDenial[]): ExplainedDenial[] {
    const explained = explainDenials(denials, this.policy, this.network);
    return explained.map((denial) => this.#withCauses(withStandIn(denial, this.#standIns.get(denial.target))));
  }

  /** Why the supervisor would not make a change to a protected path. The broker's denial follows. */
  readonly addCause = (path: string, cause: string): void => {
    const causes = this.#causes.get(path) ?? new Set();
    if (causes.size < MOST_CAUSES && this.#causes.size < MOST_TOLD) this.#causes.set(path, causes.add(cause));
  };

  /** One denial counts all reads of a path, and one that failed outranks those that got a stand-in. */
  noteStandIn(path: string, outcome: StandInOutcome): void {
    if (outcome !== "dotenv" || !this.#standIns.has(path)) this.#standIns.set(path, outcome);
  }

  /** Gives the report's list, and brings the counts of the run's record up to it. */
  conclude(denials: BrokerDenial[]): ExplainedDenial[] {
    if (denials.length === 0) return [];
    const explained = this.explain(denials);
    this.#writing(() => {
      recordDenials(this.policy.site.stateDir, this.audience.id, explained);
      pruneDenials(this.policy.site.stateDir);
    });
    return explained;
  }

  #withCauses(denial: ExplainedDenial): ExplainedDenial {
    const causes = this.#causes.get(denial.target);
    return causes
      ? { ...denial, remedy: { ...denial.remedy, text: [...causes, denial.remedy.text].join(" ") } }
      : denial;
  }

  #tell(denial: ExplainedDenial): void {
    const { id, file, onDenial } = this.audience;
    const { operation, target, rule, remedy, harmless } = denial;
    const line = printable(`${operation} ${target} (${rule}): ${remedy.text}`);
    this.#writing(() => {
      if (!harmless) appendFileSync(fsPath(file), `${line}\n`);
      recordDenials(this.policy.site.stateDir, id, [denial]);
    });
    // Whether it throws or rejects.
    new Promise((resolve) => resolve(onDenial?.(structuredClone(denial)))).catch((error: unknown) => {
      const cause = `onDenial threw, and may have missed a denial that this report lists: ${String(error)}`;
      this.warn("LISTENER_FAILED", cause);
    });
  }

  #writing(work: () => void): void {
    try {
      work();
    } catch (error) {
      this.warn("DENIALS_UNTOLD", `$RUNCAGE_DENIALS and \`runcage denials\` may lack some: ${messageOf(error)}`);
    }
  }

  /** Only the first of each code is kept. */
  warn(code: string, message: string): void {
    if (!this.warnings.some((warning) => warning.code === code)) this.warnings.push({ code, message });
  }
}
