import { isBelow, isWithinAny } from "../../../core/base/paths.js";
import type { MovedRef, UndoResult } from "../../../core/contract/changes.js";
import { placeInGit } from "../git/layout.js";
import { STASH } from "../git/saved-refs.js";
import type { UndoProfile } from "../snapshot/profile.js";
import type { Change } from "../store/entry.js";
import { Choice, type Task, type Undoing } from "./choice.js";
import { chooseInRepository, type GitChange, type RepositoryPlan } from "./choose-git.js";
import { chooseGroups } from "./groups.js";
import type { GitRunners } from "./live-git.js";
import { stepsFor, type FileSteps } from "./steps.js";

export interface UndoPlan extends FileSteps, Pick<UndoResult, "conflicts" | "kept" | "refs"> {
  repositories: RepositoryPlan[];
}

/** Decides what an undo does, and changes nothing in the trees. */
export async function planUndo(undoing: Undoing, profile: UndoProfile, runners: GitRunners): Promise<UndoPlan> {
  const choice = new Choice(undoing);
  const { files, inRepositories } = sortChanges(undoing);
  const repositories: RepositoryPlan[] = [];
  for (const [repository, changes] of inRepositories) {
    repositories.push(await chooseInRepository(choice, repository, changes, runners));
  }
  const plain = [...files, ...repositories.flatMap((each) => each.files)];
  for (const change of chooseGroups(choice, plain, profile)) choice.consider(change);
  chooseRebuilt(choice);

  const { steps, lost, discarded } = stepsFor(choice);
  const changing = new Set(steps.flatMap(({ path, movedTo, spare }) => [movedTo ?? [], spare ? [] : path].flat()));
  return {
    steps,
    repositories,
    refs: repositories.flatMap(movedRefsOf),
    conflicts: [...choice.conflicts],
    kept: choice.kept.filter(
      ({ path, reason }) => !changing.has(path) || (reason === "others" && path.endsWith("/index")),
    ),
    lost: [...lost, ...lostInUnsaved(undoing, lost)],
    discarded,
  };
}

function sortChanges({ trees, record, changes }: Undoing): { files: Task[]; inRepositories: Map<string, GitChange[]> } {
  const files: Task[] = [];
  const inRepositories = new Map<string, GitChange[]>();
  for (const change of changes) {
    const place = placeInGit(trees, record.before, change);
    if (place) {
      const others = inRepositories.get(place.repository) ?? [];
      others.push({ ...change, ...place });
      inRepositories.set(place.repository, others);
    } else if (!record.rebuilt?.includes(change.path)) {
      files.push(change);
    }
  }
  return { files, inRepositories };
}

/**
 * The snapshot of the run's end left out the directories that the run had made and a tool rebuilds, and the snapshot of
 * the present has them. So a file's time has to tell whether it has changed since.
 */
function chooseRebuilt(choice: Choice): void {
  const { record, findings, sinceStart } = choice.undoing;
  const { rebuilt = [], endedMs = Infinity } = record;
  if (rebuilt.length === 0) return;
  const written = new Set([...rebuilt, ...findings.unsaved.map(({ path }) => path)]);
  const isLater = ({ after: now }: Change): boolean =>
    now !== undefined && now.type !== "directory" && Number(BigInt(now.modifiedNs) / 1_000_000n) > endedMs;
  for (const change of sinceStart.filter(({ path }) => isWithinAny(path, rebuilt))) {
    if (written.has(change.path)) choice.consider(isLater(change) ? { ...change, after: undefined } : change, "run");
    else if (!isLater(change)) choice.consider({ ...change, isMinor: true }, "others");
  }
}

function lostInUnsaved({ record, findings, isNamed }: Undoing, known: UndoResult["lost"]): UndoResult["lost"] {
  return findings.unsaved.flatMap(({ path, type, leftOut = "ignored" }) => {
    const isCovered = isWithinAny(path, record.rebuilt ?? []) || known.some((each) => isBelow(path, each.path));
    return isNamed(path) && type !== "directory" && !isCovered ? { path, reason: leftOut } : [];
  });
}

function movedRefsOf({ repository: gitDirectory, changes, stash }: RepositoryPlan): MovedRef[] {
  const ofStash = stash ? [{ name: STASH, expected: stash.now.at(-1)?.id, value: stash.wanted.at(-1)?.id }] : [];
  return [...changes, ...ofStash].map(({ name, expected, value }) => ({
    gitDirectory,
    name,
    before: expected ?? null,
    after: value ?? null,
  }));
}
