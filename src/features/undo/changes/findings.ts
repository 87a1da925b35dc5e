import type { ChangedFile } from "../../../core/contract/changes.js";
import { readWriteRecord, type WriteRecord } from "../../../core/helper/write-record.js";
import { placeInGit } from "../git/layout.js";
import type { Change, Snapshot } from "../store/entry.js";
import { writesPath, type RunRecord } from "../store/records.js";
import type { Store } from "../store/store.js";
import type { Trees } from "../store/trees.js";
import { Authors, jointAuthor, type Author } from "./authors.js";
import { refChangesIn, stagedAuthors, type RefChanges } from "./git-changes.js";
import { unsavedChanges } from "./unsaved.js";

/** What the run's record of its writes adds to the two snapshots. It is stored at the run's end, in the record's place. */
export interface Findings {
  /** False without a whole record. Every change then counts as the run's. */
  isAttributed: boolean;
  /** For the changed paths that are not the run's alone. */
  authors: Record<string, Author>;
  /** For each repository in which a file that holds refs has changed. */
  refs: RefChanges[];
  /** For each index that both the run and others wrote, by its path: the author of each changed entry. */
  staged: Record<string, Record<string, Author>>;
  /** The run's changes in directories that have no copy. */
  unsaved: ChangedFile[];
}

/** `changes` are those between the record's first snapshot and `after`. */
export function findingsOf(
  store: Store,
  trees: Trees,
  record: RunRecord,
  after: Snapshot,
  changes: Change[],
): Findings {
  const findings = record.findings
    ? (JSON.parse(store.objects.read(record.findings).toString()) as Findings)
    : workOutFindings(trees, record, after, changes, readWriteRecord(writesPath(store, record.id)));
  // The end of a run only counts them, and an install makes many.
  findings.unsaved.sort((one, other) => (one.path < other.path ? -1 : 1));
  return findings;
}

export function workOutFindings(
  trees: Trees,
  record: RunRecord,
  after: Snapshot,
  changes: Change[],
  writes: WriteRecord,
): Findings {
  const { before } = record;
  // probe undo-needs-whole-record: true
  const isAttributed = writes.whole;
  const authors = isAttributed ? new Authors(trees, before, after, writes) : undefined;
  // probe diff-lists-unsaved: []
  const unsaved = unsavedChanges(trees, before, after, writes);
  const findings: Findings = { isAttributed, authors: {}, refs: [], staged: {}, unsaved };
  const repositories = new Set<string>();
  for (const change of changes) {
    const place = placeInGit(trees, before, change);
    let author = authors?.of(change.path) ?? "run";
    const isSavedWork = change.gitDirectory === undefined && !change.after?.leftOut;
    // probe undo-sees-replaced-file: false
    if (author === "run" && isSavedWork && authors?.wasReplacedAfterWrite(change.path)) author = "both";
    const staged = authors && author === "both" && place?.role === "index" && stagedAuthors(authors, record, place);
    if (staged) {
      findings.staged[change.path] = staged;
      author = jointAuthor(Object.values(staged));
    }
    if (author !== "run") findings.authors[change.path] = author;
    if (place?.role === "refs") repositories.add(place.repository);
  }
  for (const repository of repositories) findings.refs.push(refChangesIn(trees, repository, [before, after], authors));
  return findings;
}

export function authorOf({ authors }: Findings, path: string): Author {
  return authors[path] ?? "run";
}
