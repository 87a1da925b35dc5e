import { messageOf } from "./state-files.js";
import type { Garbage, GcResult } from "../contract/changes.js";

export interface GcContext {
  stateDir: string;
  dryRun: boolean;
  /** Asked afresh each time, since a run may start meanwhile. */
  liveRuns(): { id: string; workspace: string }[];
  /** Every workspace that the audit log knows. */
  loggedWorkspaces(): Promise<string[]>;
}

/** One piece of work for `gc`. `collect` returns what it removed, or with `dryRun` would remove. */
export interface Chore {
  kind: string;
  path: string;
  collect(): Promise<Omit<Garbage, "kind">[]>;
}

/** Finds the chores for one kind of thing that runcage keeps. */
export type Collector = (context: GcContext) => Chore[] | Promise<Chore[]>;

/** One chore's failure does not keep the others from being done. */
export async function collectGarbage(collectors: Collector[], context: GcContext): Promise<GcResult> {
  const result: GcResult = { removed: [], failed: [] };
  for (const collector of collectors) {
    for (const { kind, path, collect } of await collector(context)) {
      try {
        result.removed.push(...(await collect()).map((garbage) => ({ kind, ...garbage })));
      } catch (error) {
        result.failed.push({ kind, path, reason: messageOf(error) });
      }
    }
  }
  return result;
}
