import { linkSync, mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";

import { errnoOf } from "../base/errors.js";

export { errnoOf, messageOf } from "../base/errors.js";

/** The text of a file in `stateDir`, or undefined if there is none. */
export function readState(path: string): string | undefined {
  try {
    return readFileSync(path, "utf8");
  } catch (error) {
    if (errnoOf(error) === "ENOENT") return undefined;
    throw error;
  }
}

/** Writes a private file, and makes its directory only if that turns out to be missing. */
export function writeState(path: string, text: string, flush = false): void {
  const options = { mode: 0o600, flush };
  try {
    writeFileSync(path, text, options);
  } catch (error) {
    if (errnoOf(error) !== "ENOENT") throw error;
    mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
    writeFileSync(path, text, options);
  }
}

/** Makes a file appear whole or not at all, also at a power cut. Of several writers the first wins. */
export function publishOnce(path: string, text: string, uniqueSuffix: string): void {
  const draft = `${path}.${uniqueSuffix}`;
  try {
    writeState(draft, text, true);
    linkSync(draft, path);
  } catch (error) {
    if (errnoOf(error) !== "EEXIST") throw error;
  } finally {
    rmSync(draft, { force: true });
  }
}
