import { accessSync, constants, writeFileSync } from "node:fs";
import { fsPath } from "../base/names.js";
import type { HelperBinary } from "../helper/binary.js";

/** The loader splits `LD_PRELOAD` at the first two, and expands the third. */
const UNSPELLABLE = /[\s:$]/;

/**
 * Gives the run its own copy of the library in `native/preload/`, and the variable that loads it after the user's own.
 * Undefined where no program could load it, or the user does without. The run is then only slower.
 */
export function placePreload(
  helper: HelperBinary,
  sealed: string,
  given: string | undefined,
): { path: string; variable: string } | undefined {
  const path = `${sealed}/runcage-preload.so`;
  if (given === "" || UNSPELLABLE.test(path)) return undefined;
  writeFileSync(fsPath(path), helper.preload(), { flag: "wx", mode: 0o700 });
  try {
    // This fails on a mount with `noexec`.
    accessSync(fsPath(path), constants.X_OK);
  } catch {
    return undefined;
  }
  return { path, variable: given === undefined ? path : `${given}:${path}` };
}
