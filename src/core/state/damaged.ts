// A damaged record is moved to stateDir/damaged, where a person can look at it. Whoever finds it may have no report to
// put a warning in, so a notice waits beside it until the next run ends.
import { randomBytes } from "node:crypto";
import { existsSync, linkSync, lstatSync, lutimesSync, mkdirSync, renameSync, unlinkSync } from "node:fs";
import { ignoring } from "../base/errors.js";
import { printable } from "../base/printable.js";
import type { Warning } from "../contract/errors.js";
import { namesIn, readBounded } from "../fs/read.js";
import { replaceFile } from "../fs/replace.js";
import { statePath } from "./kind.js";

export const DAMAGED_PATH = "damaged";
const NOTICES = { path: `${DAMAGED_PATH}/notices` };
const NOTICE_NAME = /^[0-9a-f]{12}$/;
const LONGEST_NOTICE = 65_536;

/** `why` completes "... was damaged:". With `staysInPlace`, a file also keeps its name, for the caller to replace it. */
export function setAside(stateDir: string, path: string, why: string, staysInPlace: boolean = false): void {
  const id = randomBytes(6).toString("hex");
  const name = path.slice(stateDir.length + 1).replaceAll("/", "-");
  const aside = statePath(stateDir, { path: DAMAGED_PATH }, `${id}-${name.slice(0, 200)}`);
  const notices = makeNoticesDirectory(stateDir);
  // If it has gone, another process has found it too, and tells of it.
  ignoring(["ENOENT"], () => {
    if (staysInPlace && lstatSync(path).isFile()) linkSync(path, aside);
    else renameSync(path, aside);
    // Its time there starts now.
    lutimesSync(aside, new Date(), new Date());
    replaceFile(notices, id, `${path} was damaged: ${why}. runcage went on without it, and moved it to ${aside}.`);
  });
}

/** A warning for each record that was set aside and not yet told of. Each is given once. Never throws. */
export function takeDamageWarnings(stateDir: string): Warning[] {
  const directory = statePath(stateDir, NOTICES);
  const warnings: Warning[] = [];
  if (!existsSync(directory)) return warnings;
  try {
    for (const name of namesIn(directory).filter((each) => NOTICE_NAME.test(each))) {
      const notice = readBounded(`${directory}/${name}`, LONGEST_NOTICE);
      if (!notice) continue;
      warnings.push({ code: "STATE_DAMAGED", message: printable(notice.toString()) });
      ignoring(["ENOENT"], () => unlinkSync(`${directory}/${name}`));
    }
  } catch {
    // The notices that remain wait for the next run.
  }
  return warnings;
}

/** A file in the place of these two directories has nowhere to be set aside, so it gets a new name beside them. */
function makeNoticesDirectory(stateDir: string): string {
  const notices = statePath(stateDir, NOTICES);
  for (const path of [statePath(stateDir, { path: DAMAGED_PATH }), notices]) {
    const stats = lstatSync(path, { throwIfNoEntry: false });
    if (stats && !stats.isDirectory()) renameSync(path, `${path}.${randomBytes(6).toString("hex")}`);
    mkdirSync(path, { recursive: true, mode: 0o700 });
  }
  return notices;
}
