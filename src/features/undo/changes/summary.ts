import { createHash } from "node:crypto";
import { isWithinAny } from "../../../core/base/paths.js";
import type { ChangeCounts, ChangedFile, ChangeSummary, MovedRef } from "../../../core/contract/changes.js";
import type { Change, Entry } from "../store/entry.js";
import { unsavedDirectories, type RunRecord } from "../store/records.js";
import { authorOf, type Findings } from "./findings.js";

const LIST_LIMIT = 100;

export function summarize(record: RunRecord, changes: Change[], findings: Findings): ChangeSummary {
  const digest = createHash("sha256");
  for (const { path, before, after } of changes)
    digest.update(`${JSON.stringify([path, essence(before), essence(after)])}\n`);
  const byOthers = changes.filter(({ path }) => authorOf(findings, path) === "others");
  return {
    ...count(record, changes, findings.unsaved),
    refs: movedRefs(findings).slice(0, LIST_LIMIT),
    ignored: Object.keys(unsavedDirectories(record.exclusions)).slice(0, LIST_LIMIT),
    digest: `sha256:${digest.digest("hex")}`,
    attributed: findings.isAttributed,
    byOthers: count(record, byOthers, []),
  };
}

export function changedFiles(changes: Change[], findings: Findings): ChangedFile[] {
  const saved = changes.map((change): ChangedFile => {
    const author = authorOf(findings, change.path);
    return { ...changedFile(change), ...(author !== "run" && { changedBy: author }) };
  });
  return [...saved, ...findings.unsaved];
}

function movedRefs(findings: Findings): MovedRef[] {
  return findings.refs.flatMap(({ repository, refs }) =>
    refs.map(({ name, before, after, author }) => ({
      gitDirectory: repository,
      name,
      before,
      after,
      ...(author !== "run" && { changedBy: author }),
    })),
  );
}

function count({ rebuilt = [] }: RunRecord, changes: Change[], unsaved: ChangedFile[]): ChangeCounts {
  // What the run made in a new directory needs no copy to be taken back.
  const isRebuilt = ({ path }: { path: string }): boolean => isWithinAny(path, rebuilt);
  const unsavedFiles = unsaved.filter(({ type }) => type !== "directory");
  const rebuiltFiles = unsavedFiles.filter(isRebuilt);
  const files = [...changes.filter((change) => !isOfDirectories(change)).map(changedFile), ...rebuiltFiles];
  const having = (status: ChangedFile["status"]): number =>
    files.filter((file) => file.status === status && !file.inGitDirectory).length;
  const withoutCopy = changes.filter(({ before, after }) => before?.leftOut ?? after?.leftOut);
  return {
    added: having("added"),
    modified: having("modified"),
    deleted: having("deleted"),
    gitFiles: files.filter(({ inGitDirectory }) => inGitDirectory).length,
    unsaved: withoutCopy.filter((change) => !isRebuilt(change)).length + unsavedFiles.length - rebuiltFiles.length,
  };
}

function changedFile({ path, before, after, gitDirectory }: Change): ChangedFile {
  let status: ChangedFile["status"] = "modified";
  if (!before) status = "added";
  if (!after) status = "deleted";
  const leftOut = before?.leftOut ?? after?.leftOut;
  const type = (after ?? before)?.type ?? "file";
  return { path, status, type, inGitDirectory: gitDirectory !== undefined, ...(leftOut && { leftOut }) };
}

function isOfDirectories({ before, after }: Change): boolean {
  return [before, after].every((entry) => !entry || entry.type === "directory");
}

/** A directory's list holds stat data, and its content shows in the changes beneath it. */
function essence(entry: Entry | undefined): unknown {
  if (!entry) return null;
  return [entry.type, entry.mode, entry.leftOut ?? (entry.type === "directory" ? "" : entry.content)];
}
