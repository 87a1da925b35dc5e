import { createHash } from "node:crypto";
import type { ChangedFile, ChangeSummary } from "../../../core/contract/changes.js";
import { ignoredIn } from "../snapshot/exclusions.js";
import type { Entry, Snapshot } from "../store/entry.js";
import type { RunRecord } from "../store/records.js";
import type { Trees } from "../store/trees.js";
import type { Change } from "../store/entry.js";
import { movedRefs } from "./refs.js";

const LIST_LIMIT = 100;

export function summarize(trees: Trees, record: RunRecord, after: Snapshot, changes: Change[]): ChangeSummary {
  const files = changes.filter((change) => !isOfDirectories(change)).map(changedFile);
  const count = (status: ChangedFile["status"]): number =>
    files.filter((file) => file.status === status && !file.inGitDirectory).length;
  const digest = createHash("sha256");
  for (const change of changes)
    digest.update(`${JSON.stringify([change.path, essence(change.before), essence(change.after)])}\n`);
  return {
    added: count("added"),
    modified: count("modified"),
    deleted: count("deleted"),
    gitFiles: files.filter(({ inGitDirectory }) => inGitDirectory).length,
    unsaved: changes.filter((change) => change.before?.leftOut ?? change.after?.leftOut).length,
    refs: movedRefs(trees, record.before, after, changes).slice(0, LIST_LIMIT),
    ignored: ignoredIn(record.exclusions).slice(0, LIST_LIMIT),
    digest: `sha256:${digest.digest("hex")}`,
  };
}

export function changedFile({ path, before, after, gitDirectory }: Change): ChangedFile {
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
