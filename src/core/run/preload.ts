import { accessSync, constants, writeFileSync } from "node:fs";
import { fsPath } from "../base/names.js";
import type { HelperBinary } from "../helper/binary.js";
import { namesMeaning, type PolicyData } from "../policy/data.js";

/** The loader splits `LD_PRELOAD` at the first two, and expands the third. */
const UNSPELLABLE = /[\s:$]/;
/** `SECRET_NAMES` of `native/preload/secret_names.c`. */
const NAME_LIST = { start: "\0runcage-secret-names", bytes: 4096 };

/**
 * Gives the run its own copy of the library in `native/preload/`, and the variable that loads it after the user's own.
 * Undefined where no program could load it, or the user does without. The run is then only slower.
 */
export function placePreload(
  { helper, data }: { helper: HelperBinary; data: PolicyData },
  sealed: string,
  given: string | undefined,
): { path: string; variable: string } | undefined {
  const path = `${sealed}/runcage-preload.so`;
  if (given === "" || UNSPELLABLE.test(path)) return undefined;
  writeFileSync(fsPath(path), withSecretNames(helper.preload(), data), { flag: "wx", mode: 0o700 });
  try {
    // This fails on a mount with `noexec`.
    accessSync(fsPath(path), constants.X_OK);
  } catch {
    return undefined;
  }
  return { path, variable: given === undefined ? path : `${given}:${path}` };
}

/** The library leaves a call on one of these names to the broker. */
function withSecretNames(library: Buffer, data: PolicyData): Buffer {
  const patterns = (["secret", "suspect", "backup"] as const).flatMap((meaning) => namesMeaning(data, meaning));
  const entries = patterns.map((pattern) => `${String.fromCharCode(pattern.length)}${pattern.toLowerCase()}\0`);
  const list = Buffer.from(`${entries.join("")}\0`, "latin1");
  if (list.length > NAME_LIST.bytes) throw new Error("The preloaded library has no room for the names of secrets.");
  const copy = Buffer.from(library);
  list.copy(copy, copy.indexOf(NAME_LIST.start));
  return copy;
}
