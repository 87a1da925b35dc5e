import { childOf, nameOf } from "../../../core/base/paths.js";
import { pacer } from "../../../core/base/pace.js";
import { isAlike, type Change, type Entry, type Snapshot } from "../store/entry.js";
import type { RunRecord } from "../store/records.js";
import type { Trees } from "../store/trees.js";
import { stagedDigest } from "../../../core/git/index-file.js";

/** Every difference, in the order of the names, with each directory before what lies in it. */
export async function changesOf(
  trees: Trees,
  { gitRoots }: Pick<RunRecord, "gitRoots">,
  before: Snapshot,
  after: Snapshot,
): Promise<Change[]> {
  const pause = pacer();
  const changes: Change[] = [];
  const pending = before.toReversed().map((top): Change => {
    const gitDirectory = gitRoots.includes(top.name) ? top.name : undefined;
    return { path: top.name, before: top, after: after.find(({ name }) => name === top.name), gitDirectory };
  });
  for (let pair = pending.pop(); pair; pair = pending.pop()) {
    if (isOutOfReach(pair)) continue;
    if (!isSameFor(trees, pair, pair.before, pair.after)) changes.push(pair);
    for (const child of pairsIn(trees, pair).reverse()) pending.push(child);
    await pause();
  }
  return changes;
}

/** Like `isAlike`, and an index that was only refreshed counts as the same. */
export function isSameFor(
  trees: Trees,
  { path, gitDirectory }: Pick<Change, "path" | "gitDirectory">,
  one: Entry | undefined,
  other: Entry | undefined,
): boolean {
  if (isAlike(one, other)) return true;
  if (!gitDirectory || nameOf(path) !== "index") return false;
  const [first, second] = [one, other].map((entry) => {
    const bytes = entry && entry.mode & 0o400 ? trees.bytes(entry) : undefined;
    return bytes && stagedDigest(bytes);
  });
  return first !== undefined && first === second;
}

/** The run could not write these, so a change there is the user's own. */
function isOutOfReach({ before, after }: Change): boolean {
  return before?.leftOut === "secret" || before?.leftOut === "protected" || after?.leftOut === "protected";
}

function pairsIn(trees: Trees, { path, before, after, gitDirectory }: Change): Change[] {
  if (before?.leftOut || (before?.type === after?.type && before?.content === after?.content)) return [];
  const [old, fresh] = [trees.list(before), trees.list(after)];
  return [...new Set([...old.keys(), ...fresh.keys()])].sort().map((name) => ({
    path: childOf(path, name),
    before: old.get(name),
    after: fresh.get(name),
    gitDirectory: gitDirectory ?? (name === ".git" ? childOf(path, name) : undefined),
  }));
}
