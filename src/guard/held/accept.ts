import { resolve } from "node:path";
import { chooseRun, realDirectory } from "../../core/base/choose-run.js";
import { messageOf } from "../../core/base/errors.js";
import { decodeName, isWithin } from "../../core/base/names.js";
import { isWithinAny, parentOf } from "../../core/base/paths.js";
import { CageError } from "../../core/contract/errors.js";
import type {
  AcceptOptions,
  AcceptResult,
  HeldChange,
  HeldChanges,
  HeldChoice,
  HeldFile,
} from "../../core/contract/held.js";
import { digestOf, installProtected, isSame, makeDirectory, waitingForLock, type Version } from "../files/versions.js";
import { keepVersion } from "../stored/copies.js";
import { dropHeld, heldVersion, readHeld } from "../stored/held.js";
import { writeInstalled } from "../stored/journal.js";
import { keyOf, type HeldRecord } from "../stored/kinds.js";
import { indexesAbove, liftMarks } from "./marks.js";
import { examineHeld, type Examined } from "./waiting.js";

export function heldChanges(stateDir: string, choice: HeldChoice): HeldChanges {
  const { id, records } = choose(stateDir, choice);
  return { id, changes: records.map(examineHeld).map(changeOf) };
}

export async function acceptHeld(stateDir: string, options: AcceptOptions): Promise<AcceptResult> {
  const { id, records } = choose(stateDir, options);
  const all = records.map(examineHeld);
  const changes = all.map(changeOf);
  const isConflict = ({ outdated, digest }: HeldChange): boolean =>
    (outdated && !options.discard) || options.digests?.includes(digest) === false;
  const conflicts = changes.filter(isConflict).map(({ path }) => path);
  const paths = records.map(({ path }) => path);
  // First, so that an index that is locked leaves all as it is. A run that was killed has left its marks in any case.
  for (const checkout of indexesAbove(paths)) {
    const released = conflicts.length === 0 ? paths : [];
    await waitingForLock(() => liftMarks(stateDir, checkout, { released })).catch((cause: unknown) => {
      const message = `The changes are still held, since ${checkout.index} cannot be changed. ${messageOf(cause)}`;
      throw new CageError("ACCEPT_FAILED", message, { cause });
    });
  }
  if (conflicts.length > 0) return { id, changes, ok: false, conflicts };
  for (const { record, real } of all) {
    try {
      if (!options.discard) install(stateDir, record, real);
      dropHeld(stateDir, record.path);
    } catch (cause) {
      const message = `The change to ${record.path} is still held: ${messageOf(cause)}. Mend that, and try again.`;
      throw new CageError("ACCEPT_FAILED", message, { cause });
    }
  }
  return { id, changes, ok: true, conflicts };
}

function choose(stateDir: string, choice: HeldChoice): { id: string; records: HeldRecord[] } {
  const paths = (choice.paths ?? []).map((path) => resolve(realDirectory(choice.cwd), path));
  const wanted = readHeld(stateDir).filter(({ path }) => paths.length === 0 || isWithinAny(path, paths));
  const runs = [...new Map(wanted.map((record) => [record.id, record])).values()];
  const { id } = chooseRun(runs, choice, paths.length > 0 ? "with a held change at those paths" : "with a held change");
  const records = wanted.filter((record) => record.id === id);
  const unmatched = paths.find((path) => !records.some((record) => isWithin(record.path, path)));
  if (!unmatched) return { id, records };
  const message = `Run ${id} has no held change at ${unmatched}. \`runcage accept --dry-run ${id}\` shows those that it has.`;
  throw new CageError("RUN_NOT_FOUND", message);
}

function changeOf({ record, real, isOutdated }: Examined): HeldChange {
  const wanted = heldVersion(record);
  const digest = keyOf(JSON.stringify([record.id, record.path, record.base, digestOf(wanted)]));
  return { path: record.path, before: shown(real), after: shown(wanted), digest, outdated: isOutdated };
}

function shown(version: Version | undefined): HeldFile | null {
  return version ? { text: decodeName(version.content), executable: version.executable } : null;
}

/** Both versions are the user's from now on, so that git in a later run may go back and forth between them. */
function install(stateDir: string, record: HeldRecord, real: Version | undefined): void {
  const { id, path } = record;
  const wanted = heldVersion(record);
  if (isSame(real, wanted)) return;
  for (const version of [real, wanted]) if (version) keepVersion(stateDir, path, version);
  makeDirectory(parentOf(path));
  installProtected(path, wanted, real);
  // It is still that run's change, and an undo of the run takes it back with the rest.
  // probe accepted-changes-are-undone: remove
  writeInstalled(stateDir, id, { path, before: real, after: digestOf(wanted) });
}
