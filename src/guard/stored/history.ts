// What stateDir holds about the history of one repository. It is filed by the inode number of the project's directory,
// which outlasts a rename and a reboot, as neither the path nor the device number does. Projects on different file
// systems can have the same number, so each record also names its project's path.
import { randomBytes } from "node:crypto";
import { lstatSync, statSync } from "node:fs";
import { fsPath } from "../../core/base/names.js";
import { nameOf, parentOf } from "../../core/base/paths.js";
import { realPathIfAny } from "../../core/fs/read.js";
import { isWayBlocked } from "../../core/state/directories.js";
import { Records } from "../../core/state/records.js";
import { HISTORY, HISTORY_LINES, RUN_MARKERS, type HistoryRecord, type RefsBeforeRun } from "./kinds.js";

/** What runs have brought into a repository. */
export interface RunsWork {
  /** Made or fetched by a run. */
  commits: Set<string>;
  /** Named by a run, but missing or forged. A later run could supply one, with any history behind it. */
  unverified: Set<string>;
  /** Left in the index for a protected path, where the user's next commit would take one along. */
  blobs: Set<string>;
  /** Where a forge has had branches that runs cannot push. All that these lead to is the user's. */
  forgeTips: string[];
  /** The names of damaged records that have not been made up for. While there is one, these lists are not whole. */
  damaged: string[];
}

const MARKER_NAME = /^([0-9a-f]+)\.open$/;
const RECORD_NAME = /^[0-9a-f]+\.json$/;
const LINES_NAME = "brought";

export class HistoryStore {
  readonly #records: Records<HistoryRecord>;
  readonly #lines: Records<HistoryRecord>;
  readonly #markers: Records<RefsBeforeRun>;
  readonly #project: string;
  readonly #device: bigint;
  readonly #inode: string;

  /** `common` is the repository's git directory. It need not exist yet if it is called `.git`. */
  constructor(stateDir: string, common: string) {
    this.#records = new Records(stateDir, HISTORY);
    this.#lines = new Records(stateDir, HISTORY_LINES);
    this.#markers = new Records(stateDir, RUN_MARKERS);
    this.#project = nameOf(common) === ".git" ? parentOf(common) : common;
    const { dev, ino } = statSync(fsPath(this.#project), { bigint: true });
    this.#device = dev;
    this.#inode = String(ino);
  }

  /** By the ids of their runs. Each run is live, or was never seen to end. */
  markers(): Map<string, RefsBeforeRun> {
    const markers = new Map<string, RefsBeforeRun>();
    for (const name of this.#names()) {
      const id = MARKER_NAME.exec(name)?.[1];
      const refs = id === undefined ? undefined : this.#markers.read(`${this.#inode}/${name}`);
      if (id && refs && !this.#isAnothers(refs)) markers.set(id, refs);
    }
    return markers;
  }

  placeMarker(id: string, refs: RefsBeforeRun): void {
    this.#markers.write(`${this.#inode}/${id}.open`, { ...refs, project: this.#project });
  }

  removeMarker(id: string): void {
    this.#markers.remove(`${this.#inode}/${id}.open`);
  }

  read(): RunsWork {
    const byName = this.#readAll();
    const records = [...byName.values()];
    const madeUpFor = records.flatMap((record) => record.madeUpFor ?? []);
    const own = records.filter(({ project }) => project === this.#project);
    return {
      commits: new Set(records.flatMap(({ commits }) => commits)),
      unverified: new Set(records.flatMap(({ unverified }) => unverified)),
      blobs: new Set(records.flatMap(({ blobs }) => blobs)),
      forgeTips: [...new Set(own.flatMap(({ forgeTips = {} }) => Object.values(forgeTips)))],
      damaged: [...byName].filter(([name, { lost }]) => lost && !madeUpFor.includes(name)).map(([name]) => name),
    };
  }

  /**
   * Writes the project's records and the addition under a new name, and only then removes the old ones. So runs that
   * end together need no lock: each leaves a record, and the next addition joins them.
   */
  add(addition: Partial<HistoryRecord>): void {
    const own = [...this.#readAll()].filter(([, { project, lost }]) => project === this.#project && !lost);
    const old = own.map(([, record]) => record);
    const joined = joinRecords([...old, addition]);
    if (JSON.stringify(joined) === JSON.stringify(joinRecords(old))) return;
    this.#writeNew({ ...joined, project: this.#project });
    for (const [name] of own) this.#records.remove(`${this.#inode}/${name}`);
  }

  #readAll(): Map<string, HistoryRecord> {
    const names = this.#names().filter((name) => RECORD_NAME.test(name));
    // probe first-history-record-counts: remove
    if (this.#names().includes(LINES_NAME)) names.push(LINES_NAME);
    const found = new Map<string, HistoryRecord>();
    for (const name of names) {
      const record = (name === LINES_NAME ? this.#lines : this.#records).read(`${this.#inode}/${name}`);
      // Another run has just joined it into a record that was not listed yet.
      if (!record && !this.#names().includes(name)) return this.#readAll();
      // It is listed and yet missing, as a link to nowhere is.
      const counted = record ?? { ...joinRecords([]), lost: true };
      if (!this.#isAnothers(counted)) found.set(name, counted);
    }
    return found;
  }

  #names(): string[] {
    try {
      lstatSync(this.#records.path(`${this.#inode}/.`));
    } catch (error) {
      // A file stands where the directory belongs. Writing sets it aside.
      if (isWayBlocked(error)) this.#writeNew({ ...joinRecords([]), project: this.#project, lost: true });
    }
    return this.#records.namesIn(this.#inode);
  }

  #writeNew(record: HistoryRecord): void {
    this.#records.write(`${this.#inode}/${randomBytes(8).toString("hex")}.json`, record);
  }

  /** Only a project that is still there, on another file system, proves that. One that is gone may be this one, renamed. */
  #isAnothers({ project }: { project?: string }): boolean {
    // probe history-of-another-device: true
    if (project === undefined || project === this.#project || realPathIfAny(project) !== project) return false;
    const stats = statSync(fsPath(project), { bigint: true, throwIfNoEntry: false });
    return stats !== undefined && String(stats.ino) === this.#inode && stats.dev !== this.#device;
  }
}

function joinRecords(records: Partial<HistoryRecord>[]): HistoryRecord {
  const all = (list: "commits" | "unverified" | "blobs" | "madeUpFor"): string[] => [
    ...new Set(records.flatMap((record) => record[list] ?? [])),
  ];
  return {
    commits: all("commits"),
    unverified: all("unverified"),
    blobs: all("blobs"),
    madeUpFor: all("madeUpFor"),
    forgeTips: Object.fromEntries(records.flatMap(({ forgeTips = {} }) => Object.entries(forgeTips))),
  };
}
