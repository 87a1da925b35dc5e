import { existsSync } from "node:fs";
import { fsPath } from "../base/names.js";

/** A protected file in a `.git` that a run made beside directories of the user's. */
export const MADE_BY_RUN = "runcage-made";

/** Such a checkout is not the workspace or the project of a run that starts beneath its top, until the user removes that file. */
export function isMadeByRun(checkout: string): boolean {
  // probe run-made-repository-widens-nothing: false
  return existsSync(fsPath(`${checkout}/.git/${MADE_BY_RUN}`));
}
