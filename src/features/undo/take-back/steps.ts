import { isWithin } from "../../../core/base/names.js";
import { childOf, parentOf } from "../../../core/base/paths.js";
import type { KeptReason, UndoResult } from "../../../core/contract/changes.js";
import { freeBytes } from "../../../core/fs/room.js";
import { identityOf, isSavedDirectory, type Entry } from "../store/entry.js";
import type { Choice, Task } from "./choice.js";

/** Makes `path` what is `wanted`, or removes it. */
export interface Step {
  path: string;
  now: Entry | undefined;
  wanted: Entry | undefined;
  /** What is there now must not be destroyed, and so goes under another name. */
  spare?: KeptReason;
  /** Where the run moved what is wanted, of which there is no copy. */
  movedTo?: string;
}

export interface FileSteps extends Pick<UndoResult, "lost" | "discarded"> {
  /** Each directory comes before what lies in it. */
  steps: Step[];
}

interface Planning extends FileSteps {
  choice: Choice;
  /** Nothing can be put beneath these. */
  blocked: string[];
  /** The inodes of all that was saved at the run's start. Most undos never need them. */
  savedInodes?: Set<string>;
  /** Where the left-out files that the run moved are now, by identity. */
  moved: Map<string, string>;
}

/** With less than this free, a disk counts as full. */
const FULL_DISK_BYTES = 256 << 20;

/** Works out the steps for the chosen tasks, and touches nothing. It adds to the choice's conflicts, and to what it keeps. */
export function stepsFor(choice: Choice): FileSteps {
  const { trees, present } = choice.undoing;
  const planning: Planning = {
    choice,
    steps: [],
    lost: [],
    discarded: [],
    blocked: [],
    moved: new Map(trees.leftOut(present).map(({ path, entry }) => [identityOf(entry), path])),
  };
  const tasks = new Map([...missingParents(choice), ...choice.tasks].map((task) => [task.path, task]));
  const sortable = [...tasks.values()].map((task) => ({ task, key: task.path.replaceAll("/", "\0") }));
  for (const { task } of sortable.sort((one, other) => (one.key < other.key ? -1 : 1))) planTask(planning, task);
  const { lost, discarded } = planning;
  return { steps: withoutOccupied(choice, planning.steps, tasks), lost, discarded };
}

function planTask(planning: Planning, task: Task): void {
  const { choice, blocked } = planning;
  const { path, before: wanted } = task;
  const now = choice.now(path);
  if (blocked.some((above) => isWithin(path, above)) || choice.isBack(task) || wanted?.type === "special") return;
  if (wanted?.leftOut) return planLeftOut(planning, path, wanted, now);
  const isDiscarded = fillsTheDisk(planning, path, now);
  const spare = isDiscarded ? undefined : whySpared(planning, now);
  if (spare && (!wanted || spare === "secret" || spare === "mount")) {
    choice.keep(path, spare);
    if (wanted) blocked.push(path);
    return;
  }
  if (isDiscarded) planning.discarded.push(path);
  const isRisky = isDiscarded && (!choice.isProven(choice.authorOf(path)) || now?.bornMs === 0);
  if (isRisky || choice.hasChangedSince(task)) choice.conflicts.add(path);
  // The secret's own name stays, so nothing is lost with another.
  planning.steps.push({ path, now, wanted, ...(spare && spare !== "link-to-secret" && { spare }) });
}

function planLeftOut(
  { choice, steps, lost, moved }: Planning,
  path: string,
  wanted: Entry,
  now: Entry | undefined,
): void {
  const { trees, record } = choice.undoing;
  const movedTo = moved.get(identityOf(wanted));
  if (!now && movedTo && !trees.at(record.before, movedTo)) steps.push({ path, now, wanted, movedTo });
  else lost.push({ path, reason: wanted.leftOut ?? "unreadable" });
}

/** On a full disk, what the run wrote has to go although it is too large to be copied: nothing else frees room. */
function fillsTheDisk(planning: Planning, path: string, now: Entry | undefined): boolean {
  const hasNoCopy = now?.type === "file" && (now.leftOut === "no-room" || now.leftOut === "too-large");
  if (!hasNoCopy || isOld(planning, now)) return false;
  const root = planning.choice.undoing.present.find(({ name }) => isWithin(path, name));
  // probe undo-discards-only-when-full: true
  return root !== undefined && freeBytes(root.name) < FULL_DISK_BYTES;
}

function whySpared(planning: Planning, now: Entry | undefined): Step["spare"] {
  // probe undo-spares-left-out: remove
  if (now?.leftOut) return now.leftOut;
  // probe undo-spares-old-files: undefined
  return now?.type === "file" && !now.hardLinked && isOld(planning, now) ? "not-new" : undefined;
}

/** A file that is older than the run, and was not saved before it, was moved here from a place that is left out. */
function isOld(planning: Planning, { bornMs, inode }: Entry): boolean {
  const { trees, record } = planning.choice.undoing;
  if (bornMs === 0 || bornMs >= record.newSinceMs) return false;
  planning.savedInodes ??= trees.savedInodes(record.before);
  return !planning.savedInodes.has(inode);
}

/** A directory that is to go stays if something in it does. */
function withoutOccupied(choice: Choice, steps: Step[], tasks: Map<string, Task>): Step[] {
  const leaving = new Set(steps.flatMap(({ movedTo }) => movedTo ?? []));
  const occupied = new Set<Step>();
  for (const step of steps.toReversed()) {
    const { path, now, wanted } = step;
    if (wanted?.type === "directory") continue;
    const staying = [...choice.undoing.trees.list(now).values()].filter(
      ({ name }) => !leaving.has(childOf(path, name)),
    );
    if (staying.length === 0) {
      leaving.add(path);
    } else if (wanted) {
      // It would be moved aside, with somebody's files in it.
      if (staying.some(({ name }) => !tasks.has(childOf(path, name)))) choice.conflicts.add(path);
    } else {
      occupied.add(step);
      if (!tasks.get(path)?.isMinor && !tasks.get(path)?.gitDirectory) choice.keep(path, "not-empty");
    }
  }
  return steps.filter((step) => !occupied.has(step));
}

/** The directories that have to come back for the chosen paths to have a place. Whatever is there instead is a conflict. */
function missingParents(choice: Choice): Task[] {
  const { trees, record, after } = choice.undoing;
  const seen = new Set([...choice.tasks.map(({ path }) => path), ...record.before.map(({ name }) => name)]);
  const parents: Task[] = [];
  for (const task of choice.tasks.filter(
    (each) => each.before && !record.before.includes(each.before) && !choice.isBack(each),
  )) {
    for (let path = parentOf(task.path); !seen.has(path); path = parentOf(path)) {
      seen.add(path);
      if (isSavedDirectory(choice.now(path))) break;
      // git removes its directories when they are empty, so a missing one there is nobody's work.
      const isByRun = task.gitDirectory === undefined && choice.authorOf(path) === "run";
      const atEnd = isByRun ? trees.at(after, path) : undefined;
      parents.push({ path, before: trees.at(record.before, path), after: atEnd, gitDirectory: undefined });
    }
  }
  return parents;
}
