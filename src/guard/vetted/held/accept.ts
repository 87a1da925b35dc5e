import { resolve } from "node:path";
import { chooseRun, realDirectory } from "../../../core/base/choose-run.js";
import { CageError, type Warning } from "../../../core/contract/errors.js";
import { decodeName, isWithin } from "../../../core/base/names.js";
import { isWithinAny, parentOf } from "../../../core/base/paths.js";
import { errnoOf, messageOf } from "../../../core/state/state-files.js";
import type {
  AcceptOptions,
  AcceptResult,
  HeldChange,
  HeldChanges,
  HeldChoice,
  HeldFile,
} from "../../../core/contract/held.js";
import { digestOf, installVersion, isSame, makeDirectory, readVersion, type Version } from "../files.js";
import { forgetStats, readIndexEntries, setAssumeUnchanged, updateChecksum } from "../../../core/git/index-file.js";
import { INDEX_LIMIT } from "../index-marks.js";
import { installProtected } from "../install.js";
import { keepVersion } from "../users-versions.js";
import { dropHeld, readHeld, versionOf, type HeldRecord } from "./store.js";

interface Examined {
  record: HeldRecord;
  real: Version | undefined;
  change: HeldChange;
}

export function heldChanges(stateDir: string, choice: HeldChoice): HeldChanges {
  const { id, records } = choose(stateDir, choice);
  return { id, changes: records.map((record) => examine(record).change) };
}

export function acceptHeld(stateDir: string, options: AcceptOptions): AcceptResult {
  const { id, records } = choose(stateDir, options);
  const all = records.map(examine);
  const changes = all.map(({ change }) => change);
  const isConflict = ({ outdated, digest }: HeldChange): boolean =>
    (outdated && !options.discard) || options.digests?.includes(digest) === false;
  const conflicts = changes.filter(isConflict).map(({ path }) => path);
  if (conflicts.length > 0) return { id, changes, ok: false, conflicts };
  for (const { record, real } of all) {
    try {
      if (!options.discard) install(stateDir, record, real);
      if (record.tracked) unmark(record.tracked);
      dropHeld(stateDir, record.path);
    } catch (cause) {
      const message = `The change to ${record.path} is still held: ${messageOf(cause)}. Mend that, and try again.`;
      throw new CageError("ACCEPT_FAILED", message, { cause });
    }
  }
  return { id, changes, ok: true, conflicts };
}

/** git shows nothing of a tracked file whose change is held, so each later run says that it still is. */
export function remindersFor(stateDir: string, workspace: string, runId: string): Warning[] {
  const older = readHeld(stateDir).filter(
    (record) => record.tracked && record.workspace === workspace && record.id !== runId,
  );
  const [first, ...rest] = older.filter((record) => !examine(record).change.outdated);
  if (!first) return [];
  const what = `git's change to ${first.path}${rest.length > 0 ? ` and ${rest.length} more` : ""}`;
  const remedy = `\`runcage accept ${first.id}\` shows and installs it; with --discard it drops it.`;
  return [{ code: "CHANGES_HELD", message: `${what} is still held, so the file has its old content. ${remedy}` }];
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

function examine(record: HeldRecord): Examined {
  const { path, base } = record;
  const wanted = versionOf(record);
  const change = {
    path,
    after: shown(wanted),
    digest: digestOf({ content: Buffer.from(JSON.stringify(record)), executable: false }),
  };
  try {
    const real = readVersion(path);
    return {
      record,
      real,
      change: { ...change, before: shown(real), outdated: digestOf(real) !== base && !isSame(real, wanted) },
    };
  } catch {
    // A link or a directory has taken its place.
    return { record, real: undefined, change: { ...change, before: null, outdated: true } };
  }
}

function shown(version: Version | undefined): HeldFile | null {
  return version ? { text: decodeName(version.content), executable: version.executable } : null;
}

/** Both versions are the user's from now on, so that git in a later run may go back and forth between them. */
function install(stateDir: string, record: HeldRecord, real: Version | undefined): void {
  const wanted = versionOf(record);
  if (isSame(real, wanted)) return;
  for (const version of [real, wanted]) if (version) keepVersion(stateDir, record.path, version);
  makeDirectory(parentOf(record.path));
  installProtected(record.path, wanted, real);
}

/** Lets git look at the file again. */
function unmark({ index, name }: { index: string; name: string }): void {
  const old = readVersion(index, INDEX_LIMIT);
  const entry = old && readIndexEntries(old.content)?.find((each) => each.name === name && each.stage === 0);
  if (!old || !entry) return;
  const content = Buffer.from(old.content);
  setAssumeUnchanged(content, entry, false);
  forgetStats(content, entry);
  updateChecksum(content, entry);
  try {
    installVersion(index, { ...old, content }, "index.lock", () => isSame(readVersion(index, INDEX_LIMIT), old));
  } catch (cause) {
    throw errnoOf(cause) === "EEXIST" ? new Error(`git has locked ${index}`, { cause }) : cause;
  }
}
