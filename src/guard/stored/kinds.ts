// What the guard keeps in stateDir.
import { rmdirSync } from "node:fs";
import type { ChoosableRun } from "../../core/base/choose-run.js";
import { sha256 } from "../../core/base/digest.js";
import { encodeName } from "../../core/base/names.js";
import { namesIn } from "../../core/fs/read.js";
import { OBJECT_ID } from "../../core/git/ref-files.js";
import { entriesOf, isOlderThan, keptForDays, leaveAlone } from "../../core/state/gc.js";
import type { Chore, GcContext, Kind, RecordKind } from "../../core/state/kind.js";
import {
  isBoolean,
  isString,
  json,
  listOf,
  mapOf,
  matching,
  nullable,
  objectWith,
  optional,
  text,
} from "../../core/state/schema.js";

/** A change that waits for `runcage accept`. */
export interface HeldRecord extends ChoosableRun {
  path: string;
  /** The digest of what the path had when the change was made. */
  base: string;
  /** In base64; null for a removal. */
  content: string | null;
  executable: boolean;
  /** git has changed the file or has a conflict in it, so what the path has must not be staged. */
  byGit?: boolean;
  /** The content is what another program saved, maybe after git's change. */
  saved?: boolean;
  /** Stood for `byGit` when marks outlived their run, so the index may still have one. It goes when that is lifted. */
  tracked?: object | undefined;
}

interface InstalledRecord {
  path: string;
  before?: { content: string; executable: boolean } | undefined;
  after: string;
}

/** The text of a repository's files that name commits, and of `shallow`, from a time when no run was at work. */
export interface RefsBeforeRun {
  named: string;
  shallow: string;
  /** The project's path. Without one, it counts for every project with that inode number. */
  project?: string;
}

/** What runs have brought into a repository. `RunsWork` explains the lists. */
export interface HistoryRecord {
  /** The project's path. Without one, it counts for every project with that inode number. */
  project?: string;
  commits: string[];
  unverified: string[];
  blobs: string[];
  /** By "URL REF". */
  forgeTips?: Record<string, string>;
  /** It stands where a damaged record stood. */
  lost?: boolean;
  /** The names of lost records after whose loss every commit was put into `commits`. */
  madeUpFor?: string[];
}

export interface UntoldRecord {
  /** A run in one of these is the one to tell. */
  trees: string[];
  messages: string[];
  /** Until the run's own search is done: what it takes to search in its place. */
  unsearched?: Unsearched | undefined;
}

export interface Unsearched {
  startedAt: string;
  supervisor: { boot: string; namespace: string; pid: string; startTime: string };
  /** The run's holes in its trees. */
  protectedPaths: string[];
  secretPaths: string[];
}

export const INSTALLED_DAYS = 30;
const UNTOLD_DAYS = 365;
const DIGEST = /^[0-9a-f]{64}$/;
const isBase64 = matching(/^[A-Za-z0-9+/]*={0,2}$/);
const areIds = listOf(matching(OBJECT_ID));
const LOST: HistoryRecord = { commits: [], unverified: [], blobs: [], lost: true };

/** A path has one at most: a newer one takes its place. */
export const HELD: RecordKind<HeldRecord> = {
  name: "held",
  path: "held",
  key: /^[0-9a-f]{64}\.json$/,
  schema: json(
    objectWith({
      id: isString,
      startedAt: isString,
      workspace: isString,
      path: matching(/^\/[^\0]+$/),
      base: isString,
      content: nullable(isBase64),
      executable: isBoolean,
    }),
  ),
  durable: true,
  lifetime: "until it is accepted or discarded",
  sweep: leaveAlone,
};

/** For each run, a directory with a record for each protected file that was changed for it. */
export const INSTALLED: RecordKind<InstalledRecord> = {
  name: "installed",
  path: "installed",
  key: /^[0-9a-f]+$/,
  schema: json(
    objectWith({
      path: matching(/^\/[^\0]+$/),
      before: optional(objectWith({ content: isBase64, executable: isBoolean })),
      after: isString,
    }),
  ),
  ...keptForDays(INSTALLED_DAYS),
};

/** Copies of what stood under protected names. Each is named by a digest of its path and its version. */
export const REPLACED: RecordKind<Buffer> = {
  name: "replaced",
  path: "replaced",
  key: /^[0-9a-f]{64}(?:\.copy)?$/,
  schema: { parse: (bytes) => bytes, print: (bytes) => bytes },
  durable: true,
  ...keptForDays(30, "it was replaced more than 30 days ago"),
};

/**
 * A directory for each inode number that a project has had. Nothing proves that a project is gone, and without its
 * records the commits of runs would be trusted. So only an empty directory is ever removed.
 */
export const HISTORY: RecordKind<HistoryRecord> = {
  name: "history",
  path: "history",
  key: /^\d+$/,
  schema: json(
    objectWith({
      project: optional(isString),
      commits: areIds,
      unverified: areIds,
      blobs: areIds,
      forgeTips: optional(mapOf(matching(OBJECT_ID))),
      madeUpFor: optional(listOf(isString)),
    }),
  ),
  durable: true,
  // probe damaged-history-is-not-missing: remove
  whenDamaged: { assume: LOST },
  lifetime: "for good",
  sweep: emptyDirectories,
};

/** The first form of that record: the file `brought`, with a line "KIND ID" for each object. */
export const HISTORY_LINES: RecordKind<HistoryRecord> = {
  ...HISTORY,
  schema: { parse: parseHistoryLines, print: () => "lost\n" },
};

/** Beside those records, one for each run that has not yet added to them. It is written at every start. */
export const RUN_MARKERS: RecordKind<RefsBeforeRun> = {
  ...HISTORY,
  schema: json(objectWith({ named: isString, shallow: isString, project: optional(isString) })),
  durable: false,
  // Nothing is known of the time before, so every commit is new.
  whenDamaged: { assume: { named: "", shallow: "" } },
};

/** For each URL of the git route, a directory with each pattern of the refs that some run was allowed to push. */
export const PUSHABLE: RecordKind<string> = {
  name: "pushable",
  path: "pushable",
  key: DIGEST,
  schema: text(/^(?:refs\/\S+|\*)\n$/),
  whenDamaged: { assume: "*\n" },
  lifetime: "for good",
  sweep: leaveAlone,
};

/** For each run whose findings nobody has been told yet. */
export const UNTOLD: RecordKind<UntoldRecord> = {
  name: "untold",
  path: "untold",
  key: /^[0-9a-f]+\.json$/,
  schema: json(
    objectWith({
      trees: listOf(isString),
      messages: listOf(isString),
      unsearched: optional(
        objectWith({
          startedAt: isString,
          supervisor: objectWith({ boot: isString, namespace: isString, pid: isString, startTime: isString }),
          protectedPaths: listOf(isString),
          secretPaths: listOf(isString),
        }),
      ),
    }),
  ),
  ...keptForDays(UNTOLD_DAYS),
};

export const GUARD_KINDS: Kind[] = [UNTOLD, REPLACED, INSTALLED, HELD, HISTORY, PUSHABLE];

/** The name of a record that goes by these texts. */
export function keyOf(...texts: string[]): string {
  return sha256(encodeName(texts.join("")));
}

function parseHistoryLines(bytes: Buffer): HistoryRecord | undefined {
  const content = bytes.toString("latin1");
  if (content === "lost\n") return LOST;
  const lines = content.split("\n").filter(Boolean);
  const idsOf = (kind: string): string[] =>
    lines.filter((line) => line.startsWith(`${kind} `)).map((line) => line.slice(kind.length + 1));
  const record = { commits: idsOf("commit"), unverified: idsOf("barrier"), blobs: idsOf("blob") };
  const ids = Object.values(record).flat();
  const isWhole = content.endsWith("\n") && ids.length > 0 && ids.length === lines.length && areIds(ids);
  return isWhole ? record : undefined;
}

function emptyDirectories(context: GcContext, kind: Kind): Chore[] {
  // A run that is starting may be about to write into one.
  if (context.liveRuns().length > 0) return [];
  const empty = entriesOf(context, kind).filter((path) => isOlderThan(path, 1) && namesIn(path).length === 0);
  return empty.map((path) => ({
    path,
    async collect() {
      if (!context.dryRun) rmdirSync(path);
      return [{ path, reason: "it is empty" }];
    },
  }));
}
