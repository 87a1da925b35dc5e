// What a person can do from a review on a terminal. Each action is the library call of the command that does the same.
import { CageError } from "../../index.js";
import { printFailure } from "../shared/failure.js";
import { offersFor } from "../shared/grants.js";
import { print, STDOUT } from "../shared/output.js";
import { decideHeld, readDiff, saveGrants, type Sitting, undoableFiles, undoFiles, undoRun } from "./actions.js";
import { type Choice, pickOne } from "./prompts.js";

type Action = (sitting: Sitting) => Promise<void>;

/** Gives 1 if an action has failed. */
export async function offerActions(sitting: Sitting): Promise<number> {
  let status = 0;
  for (let actions = actionsFor(sitting); actions.length > 0; actions = actionsFor(sitting)) {
    print(STDOUT);
    const action = await pickOne<Action | undefined>("What now?", [...actions, { value: undefined, label: "Quit" }]);
    if (!action) break;
    try {
      await action(sitting);
    } catch (error) {
      if (!(error instanceof CageError)) throw error;
      printFailure(error, "review", false);
      status = 1;
    }
  }
  return status;
}

function actionsFor({ review }: Sitting): Choice<Action>[] {
  const { changes, held, denials, state } = review;
  const canUndo = changes !== null && !changes.undone && state !== "live";
  const hasFiles = undoableFiles(review).length > 0;
  const hasRefs = changes?.summary.refs.some(({ changedBy }) => changedBy !== "others");
  const actions: [isOffered: unknown, label: string, value: Action][] = [
    [changes?.files.length, "Read a file's diff", readDiff],
    [held.length, "Read a held change, and accept or drop it", decideHeld],
    [canUndo && hasFiles, "Undo some files", undoFiles],
    [canUndo && (hasFiles || hasRefs), "Undo the whole run", undoRun],
    [offersFor(denials).length, "Allow what was refused, for later runs", saveGrants],
  ];
  return actions.filter(([isOffered]) => isOffered).map(([, label, value]) => ({ label, value }));
}
