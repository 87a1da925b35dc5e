// What the core keeps in stateDir. The guard, the agents and each feature have rows of the same form in their own folders.
import { existsSync, lstatSync } from "node:fs";
import { nameOf } from "../base/paths.js";
import type { RunningRun } from "../contract/evidence.js";
import type { ExplainedDenial, Report } from "../contract/report.js";
import { CAGE_PLACES } from "./cage-places.js";
import { DAMAGED_PATH } from "./damaged.js";
import { entriesOf, isOlderThan, keptForDays, leaveAlone, removal } from "./gc.js";
import { orphanedHomes, UNUSED_DAYS } from "./homes.js";
import { KEPT_TMP } from "./kept-tmp.js";
import { PROJECTS } from "./projects.js";
import { statePath, type Chore, type GcContext, type Kind, type RecordKind } from "./kind.js";
import { isNumber, isString, json, jsonLines, listOf, mapOf, objectWith, optional, text } from "./schema.js";

/** Where pids have their meaning: one boot of one machine, and one pid namespace. */
export interface PidSpace {
  boot: string;
  namespace: string;
}

/** A pid alone may have been reused. With its space and its start time it names one process for ever. */
export interface LiveRecord extends PidSpace {
  run: RunningRun;
  startTime: string | undefined;
  /** The run's root directory, where its supervisor listens. */
  directory: string;
}

/** Any name but a draft's. */
// probe fresh-record-kept: /^/
const ANY_NAME = /^[^.]/;
const FOR_GOOD = { lifetime: "for good", sweep: leaveAlone };
const RECENT = { runs: 200, days: 7 };
const FOR_RECENT_RUNS = { lifetime: `${RECENT.days} days, for the newest ${RECENT.runs} runs`, sweep: ofOldRuns };

/** Its lines check themselves, and a new one in its place would hide what was lost. So it is never set aside. */
export const AUDIT_LOG: Kind = { name: "audit-log", path: "audit.jsonl", ...FOR_GOOD };
export const AUDIT_LOCK: Kind = { name: "lock", path: "audit.lock", ...FOR_GOOD };
export const CONFIG_LOCK: Kind = { name: "lock", path: "config.lock", ...FOR_GOOD };

/** Other machines may trust this key alone, so only a person decides that a new one takes its place. */
export const SIGNING_KEY: RecordKind<string> = {
  name: "signing-key",
  path: "signing-key.pem",
  schema: text(/^/),
  whenDamaged: "refuse",
  ...FOR_GOOD,
};

/** The public half of every key that has signed here. */
export const SIGNERS: RecordKind<string> = {
  name: "signer",
  path: "signers",
  key: /^[0-9a-f]{32}\.pub$/,
  schema: text(/-----BEGIN PUBLIC KEY-----[^-]+-----END PUBLIC KEY-----/),
  ...FOR_GOOD,
};

export const LIVE_RUNS: RecordKind<LiveRecord> = {
  name: "live",
  path: "live",
  key: ANY_NAME,
  schema: json(
    objectWith({
      run: objectWith({ id: isString, startedAt: isString, workspace: isString, pid: isRealPid }),
      boot: isString,
      namespace: isString,
      startTime: optional(isString),
      directory: isString,
    }),
  ),
  lifetime: "until its run ends; every start and every listing removes what killed runs left",
  sweep: leaveAlone,
};

export const DENIALS: RecordKind<ExplainedDenial[]> = {
  name: "denials",
  path: "denials",
  key: ANY_NAME,
  schema: jsonLines(objectWith({ operation: isString, target: isString, rule: isString, count: isNumber })),
  ...FOR_RECENT_RUNS,
};

/** The parts of a report that the audit log only counts, and that nothing else keeps. */
export type RunNotes = Pick<Report, "planted" | "plantedReasons" | "connections" | "warnings">;

export const NOTES: RecordKind<RunNotes> = {
  name: "notes",
  path: "notes",
  key: ANY_NAME,
  schema: json(
    objectWith({
      planted: listOf(isString),
      plantedReasons: optional(mapOf(isString)),
      connections: listOf(objectWith({ target: isString, count: isNumber })),
      warnings: listOf(objectWith({ code: isString, message: isString })),
    }),
  ),
  ...FOR_RECENT_RUNS,
};

/** For each large file that a report has named: its stamp, and its digest then. */
export const DIGESTS: RecordKind<string> = {
  name: "digest",
  path: "digests",
  key: /^[0-9a-f]{32}$/,
  schema: text(/^\S+ sha256:[0-9a-f]{64}$/),
  ...keptForDays(30),
};

/** For one workspace and profile: the stamps of the files that held no secret, and the paths of those that did. */
export interface Looks {
  /** The digest of the patterns that were looked for. */
  patterns: string;
  clean: string[];
  secrets: string[];
}

export const LOOKS: RecordKind<Looks> = {
  name: "looks",
  path: "looks",
  key: /^[0-9a-f]{32}$/,
  schema: json(objectWith({ patterns: isString, clean: listOf(isString), secrets: listOf(isString) })),
  ...keptForDays(90),
};

/** Each name is the digest of bytes that a run wrote, and that are therefore no secret. */
export const WRITTEN: RecordKind<string> = {
  name: "written",
  path: "written",
  key: /^[0-9a-f]{64}$/,
  schema: text(/^written\n$/),
  ...keptForDays(365),
};

export const HOMES: Kind = {
  name: "home",
  path: "homes",
  key: /^(?!\.runcage-[0-9a-f]{16}$)/,
  lifetime: `until its project is gone, and ${UNUSED_DAYS} days after its last run`,
  sweep: orphanedHomes,
};

const SWEPT_BY_HELPER = {
  lifetime: "until its run ends; every start removes what killed runs left",
  sweep: leaveAlone,
};
/** The default of `workspaceRoot`. */
export const RUN_DIRECTORIES: Kind = { name: "run", path: "runs", key: ANY_NAME, ...SWEPT_BY_HELPER };
export const SPARES: Kind = { name: "spares", path: "spares", key: ANY_NAME, ...SWEPT_BY_HELPER };

export const DAMAGED: Kind = { name: "damaged", path: DAMAGED_PATH, key: /^[0-9a-f]{12}-/, ...keptForDays(30) };

export const CORE_KINDS: Kind[] = [
  AUDIT_LOG,
  AUDIT_LOCK,
  CONFIG_LOCK,
  SIGNING_KEY,
  SIGNERS,
  LIVE_RUNS,
  DENIALS,
  NOTES,
  DIGESTS,
  LOOKS,
  WRITTEN,
  HOMES,
  PROJECTS,
  KEPT_TMP,
  RUN_DIRECTORIES,
  SPARES,
  CAGE_PLACES,
  DAMAGED,
];

/** Of the runs that have a record of this kind, all but the newest, and the old ones. A live run is never among them. */
export function staleRuns(stateDir: string, kind: Kind, ids: string[]): string[] {
  const pathOf = (id: string): string => statePath(stateDir, kind, id);
  return ids
    .map((id) => ({ id, writtenAt: lstatSync(pathOf(id), { throwIfNoEntry: false })?.mtimeMs ?? 0 }))
    .sort((one, other) => other.writtenAt - one.writtenAt)
    .map(({ id }) => id)
    .filter((id, at) => at >= RECENT.runs || isOlderThan(pathOf(id), RECENT.days))
    .filter((id) => !existsSync(statePath(stateDir, LIVE_RUNS, id)));
}

function ofOldRuns(context: GcContext, kind: Kind): Chore[] {
  const { stateDir } = context;
  const stale = staleRuns(stateDir, kind, entriesOf(context, kind).map(nameOf));
  return stale.map((id) => removal(context, statePath(stateDir, kind, id), "its run is no longer recent"));
}

/** A signal for 0 or less goes to many processes, and 1 is no run's. */
function isRealPid(value: unknown): boolean {
  return isNumber(value) && Number.isInteger(value) && (value as number) > 1;
}
