import { chooseRun, realDirectory, runsAround } from "../../../core/base/choose-run.js";
import { CageError } from "../../../core/contract/errors.js";
import { messageOf } from "../../../core/base/errors.js";
import type { RunChoice } from "../../../core/contract/changes.js";
import { identityAt, isSameDirectory } from "../../../core/fs/directory-identity.js";
import { lastPathOf } from "../../../core/state/projects.js";
import { readRecords, type RunRecord } from "./records.js";
import { allStores, storeOf, type Store } from "./store.js";

const HAVING = "with a snapshot (`runcage run --undo` takes one)";

/** Without an id, the newest run that has not been undone, so that one `undo` after another goes further back. */
export function findRecord(stateDir: string, choice: RunChoice): { store: Store; record: RunRecord } {
  const all = everyRecord(stateDir);
  if (choice.id !== undefined) return chooseRun(all, choice, HAVING);
  const here = realDirectory(choice.cwd);
  const runs = all.filter(({ record }) => !record.undoes && !isOfEarlierProject(stateDir, record));
  const byOtherTree = runs.flatMap((run) => run.record.before.map(({ name }) => ({ ...run, workspace: name })));
  const candidates = runsAround(runs, here).length > 0 ? runs : byOtherTree;
  return runsAround(candidates, here).find(({ record }) => !record.undone) ?? chooseRun(candidates, choice, HAVING);
}

/** A later run's config may have named more secrets, and a snapshot of the present must not hold those either. */
export function withLaterSecrets(store: Store, record: RunRecord): RunRecord {
  // After a project has been moved, its later runs are in the store of its new path.
  const present = storeOf(store.stateDir, record.workspace);
  const records = (present.key === store.key ? [store] : [store, present]).flatMap(readRecords);
  // probe snapshot-skips-later-secrets: []
  const later = records.filter(({ startedAt }) => startedAt > record.startedAt);
  const secrets = later.flatMap(({ exclusions }) =>
    Object.entries(exclusions.paths).filter(([, why]) => why === "secret"),
  );
  const paths = { ...Object.fromEntries(secrets), ...record.exclusions.paths };
  return { ...record, exclusions: { ...record.exclusions, paths } };
}

export function everyRecord(stateDir: string): (RunRecord & { store: Store; record: RunRecord })[] {
  try {
    return allStores(stateDir).flatMap((store) => readRecords(store).map((record) => ({ ...record, store, record })));
  } catch (cause) {
    const message = `The snapshots cannot be read: ${messageOf(cause)}. Check stateDir, and run as its owner.`;
    throw new CageError("STATE_UNAVAILABLE", message, { cause });
  }
}

/** Whether its workspace is known as a project, and another directory has taken that path. Its id still finds such a run. */
// probe old-path-gets-no-snapshots: false
function isOfEarlierProject(stateDir: string, { before, workspace }: RunRecord): boolean {
  const top = before.find(({ name }) => name === workspace);
  const there = identityAt(workspace);
  if (!top || !there || isSameDirectory(top, there, workspace)) return false;
  return lastPathOf(stateDir, top) !== undefined;
}
