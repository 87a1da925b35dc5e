// What runs saved in /tmp is kept in /tmp/runcage-UID. A rename gets it there whatever its size, and no run can read it there.
import { lstatSync } from "node:fs";
import { namesIn, realPath } from "../fs/read.js";
import { isPrivateDirectory } from "./directories.js";
import { isOlderThan, removal } from "./gc.js";
import type { Kind } from "./kind.js";

export const KEPT_TMP_DAYS = 30;

/** `kept-tmp-ID`. Until a report has named it, the name goes on with a digest of its run's `stateDir`. */
export const KEPT_TMP_NAME: RegExp = /^kept-tmp-([0-9a-f]{20})(?:\.new-([0-9a-f]{8}))?$/;

/** It has no entries in `stateDir`. */
export const KEPT_TMP: Kind = {
  name: "tmp",
  path: "tmp",
  lifetime: `${KEPT_TMP_DAYS} days`,
  sweep(context) {
    const root = tmpRootIn(realPath("/tmp"));
    const reason = `a run saved it in /tmp more than ${KEPT_TMP_DAYS} days ago`;
    return keptTmpNames(root)
      .map((name) => `${root}/${name}`)
      .filter((path) => isOlderThan(path, KEPT_TMP_DAYS))
      .map((path) => removal(context, path, reason));
  },
};

/** runcage's own place in /tmp, given the real path of that. */
export function tmpRootIn(tmp: string): string {
  return `${tmp}/runcage-${process.geteuid?.()}`;
}

/** There are none if another user has taken the root's name. */
export function keptTmpNames(root: string): string[] {
  const stats = lstatSync(root, { throwIfNoEntry: false });
  return stats && isPrivateDirectory(stats) ? namesIn(root).filter((name) => KEPT_TMP_NAME.test(name)) : [];
}
