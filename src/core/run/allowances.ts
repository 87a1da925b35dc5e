import { Gate } from "../base/gate.js";
import { appendEntry } from "../audit/log-writer.js";
import { messageOf } from "../base/errors.js";
import { expandHome } from "../base/paths.js";
import { parseHostEntry } from "../config/host-groups.js";
import { formatEndpoint } from "../config/hosts.js";
import type { Allowance, Approve } from "../contract/live.js";
import type { Endpoint } from "../helper/questions.js";
import { Allowlist, type Approvals } from "../net/allowlist.js";
import type { Proxy } from "../net/proxy/proxy.js";
import type { Policy } from "../policy/policy.js";
import { serviceWarnings, whyNotReachable } from "../policy/services.js";
import type { Run } from "./context.js";
import { ReachableSockets } from "./sockets.js";

/** A run chooses what it asks for, and must not fill the audit log through a callback that always agrees. */
const MOST_APPROVALS = 256;

/** The one way that a run is given more hosts, sockets or dotenv values: into the audit log first, then to the proxy and the broker. */
export class Allowances {
  readonly given: Allowance[] = [];
  /** For the proxy's own questions. */
  readonly approvals: Approvals;
  readonly sockets: ReachableSockets;
  proxy: Proxy | undefined;
  readonly #localServices: Allowlist;
  readonly #oneAtATime = new Gate(1);
  #approved = 0;
  #closed = false;

  constructor(
    private readonly policy: Policy,
    private readonly run: Run,
  ) {
    const { approve } = run.request;
    this.approvals = {
      approve: approve && ((question, context) => this.#ask(approve, question, context)),
      onApproved: (_, entry) => this.#keepApproval(entry),
    };
    this.#localServices = new Allowlist([], this.approvals);
    this.sockets = new ReachableSockets(policy);
    for (const path of run.spec.settings.allowSockets) this.sockets.list(path);
  }

  /** Rejects, and changes nothing, if an entry is not valid or the log cannot be written. */
  give(allowance: Allowance): Promise<void> {
    if (this.#closed) return Promise.reject(new Error("the run has ended"));
    return this.#oneAtATime.during(async () => {
      const rules = allowance.hosts.flatMap((entry) => parseHostEntry(entry));
      const place = { site: this.policy.site.afresh(), holes: this.policy.holes };
      const sockets = (allowance.sockets ?? []).map((path) => expandHome(path, place.site.settings.homeRoot));
      for (const path of sockets) {
        const fault = whyNotReachable(place, path);
        if (fault) throw new Error(`${path} ${fault}`);
      }
      // probe grant-logged: remove
      await appendEntry(this.policy.site.stateDir, { event: "allowed", id: this.run.id, ...allowance });
      this.given.push(allowance);
      this.#localServices.add(rules);
      this.proxy?.allow(rules);
      for (const path of sockets) this.sockets.list(path);
      for (const { code, message } of serviceWarnings(place, sockets, { mode: "allow", hosts: rules }))
        this.run.warn(code, message);
    });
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
    await this.#oneAtATime.during(async () => {});
  }

  async #ask(approve: Approve, ...asked: Parameters<Approve>): Promise<boolean> {
    try {
      return await approve(...asked);
    } catch (error) {
      if (!asked[1].signal.aborted) this.run.warn("LISTENER_FAILED", `approve threw, which is a no: ${String(error)}`);
      return false;
    }
  }

  async #keepApproval(entry: string): Promise<void> {
    try {
      this.#approved += 1;
      if (this.#approved > MOST_APPROVALS) throw new Error(`a run gets at most ${MOST_APPROVALS} approvals`);
      await this.give({ by: "approve", hosts: [entry] });
    } catch (error) {
      this.run.warn("APPROVAL_FAILED", `An approved host was refused all the same: ${messageOf(error)}.`);
      throw error;
    }
  }
}
