import { isAddress, parseHostRule } from "../config/hosts.js";
import type { HostRule } from "../contract/settings.js";
import type { Refused } from "./ledger.js";

/** Shorter than most clients wait for a connection. */
const APPROVAL_MS = 60_000;
/** More than this many open questions are a flood, and are refused unasked. */
const MAX_QUESTIONS = 16;

export interface Approvals {
  /** Asked before a host or an address is refused. Only `true`, in time, allows it; `signal` aborts when time is up. */
  approve?: (question: Refused, context: { signal: AbortSignal }) => boolean | Promise<boolean>;
  /** How long a connection waits for `approve`. */
  approvalMs?: number;
  /** Records an approval before it takes effect; `entry` is as in `network.allow`. If it fails, nothing is allowed. */
  onApproved?: (question: Refused, entry: string) => void | Promise<void>;
}

/** The hosts that one run may reach. It only ever grows. */
export class Allowlist {
  readonly #hosts: HostRule[];
  readonly #approvals: Approvals;
  readonly #questions = new Map<string, Promise<boolean>>();
  readonly #waiting = new Set<AbortController>();
  #closed = false;

  constructor(hosts: HostRule[], approvals: Approvals = {}) {
    this.#hosts = [...hosts];
    this.#approvals = approvals;
  }

  add(hosts: HostRule[]): void {
    this.#hosts.push(...hosts);
  }

  has(host: string, port: number): boolean {
    if (host === "localhost") return this.has("127.0.0.1", port) || this.has("::1", port);
    return this.#hosts.some((rule) => rule.ports.includes(port) && matches(rule, host));
  }

  hasOnSomePort(host: string): boolean {
    return this.#hosts.some((rule) => matches(rule, host));
  }

  /** Whether `entry` was approved, and so added. Connections that wait for one target share a question. */
  async ask(question: Refused, entry: string): Promise<boolean> {
    const open = this.#questions.get(question.target);
    if (open) return open;
    if (this.#closed || this.#questions.size >= MAX_QUESTIONS) return false;
    const answer = this.#decide(question, entry)
      .catch(() => false)
      .finally(() => this.#questions.delete(question.target));
    this.#questions.set(question.target, answer);
    return answer;
  }

  /** Gives up every open question. */
  close(): void {
    this.#closed = true;
    for (const controller of this.#waiting) controller.abort();
  }

  async #decide(question: Refused, entry: string): Promise<boolean> {
    // It throws for what no config could list either, such as a multicast address.
    const rule = parseHostRule(entry);
    const answer = await this.#answerInTime(question);
    // probe approval-must-be-true: answer === false
    if (answer !== true) return false;
    await this.#approvals.onApproved?.({ ...question }, entry);
    this.add([rule]);
    return true;
  }

  async #answerInTime(question: Refused): Promise<unknown> {
    const { approve, approvalMs = APPROVAL_MS } = this.#approvals;
    if (!approve) return false;
    const controller = new AbortController();
    const { signal } = controller;
    const givenUp = new Promise((resolve) => signal.addEventListener("abort", () => resolve(false)));
    const timer = setTimeout(() => controller.abort(), approvalMs);
    this.#waiting.add(controller);
    try {
      return await Promise.race([givenUp, approve({ ...question }, { signal })]);
    } finally {
      clearTimeout(timer);
      this.#waiting.delete(controller);
    }
  }
}

function matches(rule: HostRule, host: string): boolean {
  return rule.kind === "subdomains" ? !isAddress(host) && host.endsWith(`.${rule.host}`) : host === rule.host;
}
