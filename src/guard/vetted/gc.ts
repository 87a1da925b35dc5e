// What vetted writes leave in stateDir. A held change always stays, and so does the record of what runs brought into a
// repository: it goes by inode, so nothing proves the repository gone, and without it those commits would be trusted.
import { lstatSync, rmdirSync, rmSync } from "node:fs";
import type { Chore, GcContext } from "../../core/state/gc.js";
import { BUDGET, DAY_MS } from "../../features/undo/store/budget.js";
import { namesIn } from "../../features/undo/store/store.js";

export function vettedLeftovers({ stateDir, dryRun, liveRuns }: GcContext): Chore[] {
  const inside = (name: string): string[] =>
    namesIn(`${stateDir}/${name}`).map((each) => `${stateDir}/${name}/${each}`);
  const chore = (kind: string, path: string, reason: string, remove: (path: string) => void): Chore => ({
    kind,
    path,
    async collect() {
      if (!dryRun) remove(path);
      return [{ path, reason }];
    },
  });
  const copies = inside("replaced").filter((path) => isOlder(path, BUDGET.days));
  const drafts = inside("held").filter((path) => /\.json\.[0-9a-f]+$/.test(path) && isOlder(path, 1));
  // A run that is starting may be about to write into one.
  const records = liveRuns().length > 0 ? [] : inside("history");
  const empty = records.filter((path) => isOlder(path, 1) && namesIn(path).length === 0);
  return [
    ...copies.map((path) => chore("replaced", path, `it was replaced more than ${BUDGET.days} days ago`, rmSync)),
    ...drafts.map((path) => chore("held", path, "it was left half made", rmSync)),
    ...empty.map((path) => chore("history", path, "it is empty", rmdirSync)),
  ];
}

function isOlder(path: string, days: number): boolean {
  return Date.now() - (lstatSync(path, { throwIfNoEntry: false })?.mtimeMs ?? Infinity) > days * DAY_MS;
}
