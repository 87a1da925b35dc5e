import { existsSync, lstatSync, rmSync } from "node:fs";
import { removeTree } from "../../core/state/remove-tree.js";
import type { Stored } from "./store.js";
import { whileUsing } from "./uses.js";

/** It also finishes a removal that was cut short. */
export async function disposeCheckout(stored: Stored): Promise<void> {
  if (!existsSync(stored.uses)) return removeIfThere(stored.directory);
  await whileUsing(stored, "alone", () => {
    rmSync(stored.record, { force: true });
    return removeTree(stored.directory);
  });
}

export async function removeIfThere(path: string): Promise<void> {
  if (lstatSync(path, { throwIfNoEntry: false })) await removeTree(path);
}
