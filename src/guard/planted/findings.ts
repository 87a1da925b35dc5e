import type { Warning } from "../../core/contract/errors.js";

/** What a run has planted, and what could not be checked. */
export class Findings {
  /** For each path, what would happen because of it. */
  readonly reasons = new Map<string, string>();
  readonly gaps = new Set<string>();
  readonly warnings: Warning[] = [];

  /** A path keeps its first reason. */
  add(path: string, reason: string): void {
    if (!this.reasons.has(path)) this.reasons.set(path, reason);
  }

  /** A check that fails leaves a gap, and the other checks go on. */
  async attempt(check: () => Promise<void>): Promise<void> {
    try {
      await check();
    } catch (error) {
      this.gaps.add((error as Error).message);
    }
  }
}
