import { appendEntry } from "../audit/log-writer.js";
import type { Warning } from "../contract/errors.js";
import { messageOf } from "../state/state-files.js";
import { parseHostEntry } from "../config/host-groups.js";
import { formatEndpoint } from "../config/hosts.js";
import type { Allowance, Approve } from "../contract/live.js";
import type { Endpoint } from "../helper/questions.js";
import { Allowlist, type Approvals } from "../net/allowlist.js";
import type { Proxy } from "../net/proxy.js";

/** A run chooses what it asks for, and must not fill the audit log through a callback that always agrees. */
const MOST_APPROVALS = 256;

/** The one way that a run is given more hosts: into the audit log first, then to the proxy and the broker. */
export class Allowances {
  readonly given: Allowance[] = [];
  readonly warnings: Warning[] = [];
  /** For the proxy's own questions. */
  readonly approvals: Approvals;
  proxy: Proxy | undefined;
  readonly #localServices: Allowlist;
  #queue: Promise<unknown> = Promise.resolve();
  #approved = 0;
  #closed = false;

  constructor(
    private readonly stateDir: string,
    private readonly id: string,
    approve: Approve | undefined,
  ) {
    this.approvals = {
      approve: approve && ((question, context) => this.#ask(approve, question, context)),
      onApproved: (_, entry) => this.#keepApproval(entry),
    };
    this.#localServices = new Allowlist([], this.approvals);
  }

  /** Rejects, and changes nothing, if an entry is not valid or the log cannot be written. */
  give(allowance: Allowance): Promise<void> {
    if (this.#closed) return Promise.reject(new Error("the run has ended"));
    const giving = this.#queue.then(async () => {
      const rules = allowance.hosts.flatMap((entry) => parseHostEntry(entry));
      const { appendAlone } = await import("../helper/lock.js");
      await appendEntry(this.stateDir, { event: "allowed", id: this.id, ...allowance }, appendAlone);
      this.given.push(allowance);
      this.#localServices.add(rules);
      this.proxy?.allow(rules);
    });
    this.#queue = giving.catch(() => undefined);
    return giving;
  }

  /** Whether the run was given this port of the machine, or is now. */
  async reaches({ address, port }: Endpoint): Promise<boolean> {
    const target = formatEndpoint(address, port);
    const isGiven = (): boolean => this.#localServices.has(address, port);
    if (!isGiven()) await this.#localServices.ask({ operation: "connect", target, rule: "local-service" }, target);
    return isGiven();
  }

  /** Once it resolves, `given` is what the audit log has, and stays so. */
  async close(): Promise<void> {
    this.#closed = true;
    this.#localServices.close();
    await this.#queue;
  }

  async #ask(approve: Approve, ...asked: Parameters<Approve>): Promise<boolean> {
    try {
      return await approve(...asked);
    } catch (error) {
      if (!asked[1].signal.aborted) this.#warn("LISTENER_FAILED", `approve threw, which is a no: ${String(error)}`);
      return false;
    }
  }

  async #keepApproval(entry: string): Promise<void> {
    try {
      if (++this.#approved > MOST_APPROVALS) throw new Error(`a run gets at most ${MOST_APPROVALS} approvals`);
      await this.give({ by: "approve", hosts: [entry] });
    } catch (error) {
      this.#warn("APPROVAL_FAILED", `An approved host was refused all the same: ${messageOf(error)}.`);
      throw error;
    }
  }

  #warn(code: string, message: string): void {
    if (!this.warnings.some((warning) => warning.code === code)) this.warnings.push({ code, message });
  }
}
