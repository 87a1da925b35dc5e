import { existsSync } from "node:fs";
import { decodeName, fsPath, isWithin } from "../../core/base/names.js";
import { parentOf } from "../../core/base/paths.js";
import { accept, allow, diff, type Review, undo } from "../../index.js";
import { printAccepted } from "../shared/accepted.js";
import { detailOf, shortPath } from "../shared/changes.js";
import { printHeldChange, printPatchText } from "../shared/diffs.js";
import { additionsIn, flagsToLift, offersFor, printAllowed } from "../shared/grants.js";
import { print, STDOUT } from "../shared/output.js";
import { printWait } from "../shared/progress.js";
import { printUndone } from "../shared/undone.js";
import type { ReviewedFile } from "./changed.js";
import { describeHeld } from "./page.js";
import { type Choice, isConfirmed, pickOne, pickSome } from "./prompts.js";

export interface Sitting {
  stateDir: string;
  configFile: string | undefined;
  /** An action takes out of it what it has settled. */
  review: Review;
}

const MOST_LINES = 2000;

export async function readDiff({ stateDir, review }: Sitting): Promise<void> {
  const file = await pickOne("Which file?", fileChoices(review, review.changes?.files ?? []));
  if (!file) return;
  // A patch covers the tree around `cwd`, which may be a further workspace.
  const cwd = isWithin(file.path, review.workspace) ? "/" : existingAbove(file.path);
  const changes = await diff(stateDir, { id: review.id, cwd, onWait: printWait });
  let patch = "";
  for await (const piece of changes.patch([file.path])) patch += decodeName(piece);
  if (!patch) return print(STDOUT, `There is no diff of this one (${detailOf(file, undefined)}).`);
  const lines = patch.split("\n").slice(0, -1);
  printPatchText(`${lines.slice(0, MOST_LINES).join("\n")}\n`);
  if (lines.length > MOST_LINES) {
    print(STDOUT, [`Cut after ${MOST_LINES} lines. \`runcage diff ${review.id.slice(0, 8)}\` has all.`, "yellow"]);
  }
}

/** Only the bytes that were shown are installed. */
export async function decideHeld({ stateDir, review }: Sitting): Promise<void> {
  const { id, held, workspace } = review;
  const choices = held.map((value) => ({ value, label: shortPath(value.path, workspace), hint: describeHeld(value) }));
  const change = held.length === 1 ? held[0] : await pickOne("Which change?", choices);
  if (!change) return;
  printHeldChange(change);
  const answer = await pickOne("Tools outside the cage will obey it once it is accepted.", [
    { value: "leave", label: "Leave it held" },
    ...(change.outdated ? [] : [{ value: "accept", label: "Accept it" }]),
    { value: "drop", label: "Drop it" },
  ]);
  if (answer === undefined || answer === "leave") return;
  const discard = answer === "drop";
  const result = await accept(stateDir, { id, paths: [change.path], digests: [change.digest], discard });
  printAccepted(result, discard);
  if (result.ok) review.held = held.filter((each) => each !== change);
}

export async function undoFiles(sitting: Sitting): Promise<void> {
  const { review } = sitting;
  const files = await pickSome("Undo which? Space picks one.", fileChoices(review, undoableFiles(review)));
  if (
    files.length === 0 ||
    !(await takeBack(
      sitting,
      files.map(({ path }) => path),
    ))
  )
    return;
  if (review.changes) review.changes.files = review.changes.files.filter((file) => !files.includes(file));
}

export async function undoRun(sitting: Sitting): Promise<void> {
  const { review } = sitting;
  if (!(await isConfirmed("Take back all that the run changed?")) || !(await takeBack(sitting, []))) return;
  if (review.changes) review.changes.undone = true;
}

export async function saveGrants({ stateDir, configFile, review }: Sitting): Promise<void> {
  const choices = offersFor(review.denials).map((value) => ({
    value,
    label: value.remedy.flags.join(" "),
    hint: `${value.operation} ${value.target}`,
  }));
  const picked = await pickSome("Allow which? The run chose what it tried. Space picks one.", choices);
  if (picked.length === 0) return;
  printAllowed(await allow(stateDir, { id: review.id, ...additionsIn(flagsToLift(picked)), save: true, configFile }));
  const saved = picked.map(({ remedy }) => remedy.flags.join("\0"));
  review.denials = review.denials.filter(({ remedy }) => !saved.includes(remedy.flags.join("\0")));
}

export function undoableFiles({ changes }: Review): ReviewedFile[] {
  return changes?.files.filter(({ changedBy, leftOut }) => changedBy !== "others" && !leftOut) ?? [];
}

async function takeBack({ stateDir, review }: Sitting, paths: string[]): Promise<boolean> {
  const options = { id: review.id, paths, onWait: printWait };
  let result = await undo(stateDir, options);
  printUndone(result, false);
  if (!result.ok && (await isConfirmed("Undo these all the same? What they hold now is saved first."))) {
    result = await undo(stateDir, { ...options, force: true });
    printUndone(result, false);
  }
  return result.ok;
}

function fileChoices({ workspace, planted }: Review, files: ReviewedFile[]): Choice<ReviewedFile>[] {
  const plantedPaths = new Set(planted.map(({ path }) => path));
  const isPlanted = ({ path }: ReviewedFile): boolean => plantedPaths.has(path);
  return [...files.filter(isPlanted), ...files.filter((file) => !isPlanted(file))].map((file) => {
    const author = file.changedBy === "others" ? ", not by the run" : "";
    const hint = `${isPlanted(file) ? "planted" : file.status}, ${detailOf(file, file.lines)}${author}`;
    return { value: file, label: shortPath(file.path, workspace), hint };
  });
}

function existingAbove(path: string): string {
  const parent = parentOf(path);
  return parent === "/" || existsSync(fsPath(parent)) ? parent : existingAbove(parent);
}
