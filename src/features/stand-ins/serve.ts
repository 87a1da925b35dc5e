import { createHash } from "node:crypto";
import { existsSync, readFileSync, readlinkSync, renameSync, utimesSync, writeFileSync } from "node:fs";
import { fsPath } from "../../core/base/names.js";
import { nameOf, parentOf } from "../../core/base/paths.js";
import type { DotenvSettings } from "../../core/contract/settings.js";
import type { Reply } from "../../core/helper/questions.js";
import { holdsToken, readGitConfig } from "../../core/policy/git/config.js";
import { trackedAmong } from "../../core/policy/git/tracked.js";
import { hasOtherSettings } from "../inherit/registries/carry.js";
import type { PackageManager } from "../inherit/shared/schema.js";
import { keyPattern } from "../../core/policy/key-pattern.js";
import { isGranted } from "./paths.js";
import type { Policy } from "../../core/policy/policy.js";
import type { Site } from "../../core/policy/site.js";
import type { Denials } from "../../core/run/denials.js";
import { readExactly } from "../../core/fs/exact-file.js";
import { fitTo, valuesFor } from "./text.js";

/** What one run's stand-ins are made from, where they go, and who hears of them. */
export interface StandInContext {
  policy: Policy;
  directory: string;
  denials: Denials;
}

const NONE: Reply = { allowed: false };
/** Programs that store what they read as the content of its path, and may later write that over the real file. */
const VERSION_CONTROL = /^(?:git|git-.*|gix|jj|hg|svn)(?: \(deleted\))?$/;

/** Answers a thread that opens a closed file for reading. It is decided anew each time: the file and git's index change. */
export function serveStandIn(context: StandInContext, path: string, thread: number): Reply {
  const { policy, denials } = context;
  const site = policy.site.afresh();
  const { dotenv } = site.settings;
  const program = nameOf(readlinkSync(`/proc/${thread}/exe`));
  const byGit = VERSION_CONTROL.test(program);
  if (policy.standIns.gitIncludes.includes(path))
    return byGit && !isTracked(site, path) ? emptyConfig(context, site, path) : NONE;
  const manager = policy.standIns.registryFiles.get(path);
  if (manager) return isSearchedBy(manager, thread) ? emptyRegistries(context, site, manager, path) : NONE;
  if (dotenv === "closed" || !isClosedAsDotenv(policy, path)) return NONE;
  const tracked = isTracked(site, path);
  if (tracked || byGit) {
    denials.noteStandIn(path, tracked ? "tracked" : "asked-by-git");
    return NONE;
  }
  // It compares the inode that it opened with the path's, and its own message names no cause.
  if (program === "cp") denials.noteStandIn(path, "copied");
  return dotenvStandIn(context, dotenv, path);
}

function dotenvStandIn({ policy, directory, denials }: StandInContext, dotenv: DotenvSettings, path: string): Reply {
  const real = readExactly(path);
  if (!real) return NONE;
  // A run can leave a link to any file, and must not learn even a kept value of one that it was not granted.
  const granted = isGranted(policy.grants, path);
  const { values, missed } = valuesFor(dotenv, granted ? real.bytes : Buffer.alloc(0));
  if (missed)
    denials.warn(
      "DOTENV_NOT_KEPT",
      `dotenv.keep may miss a value of ${path}: ${missed}. Put that value in quotes, or use dotenv.set.`,
    );
  if (!granted && dotenv.keep.length > 0)
    denials.warn(
      "DOTENV_NOT_KEPT",
      `dotenv.keep takes nothing from ${path}, which is outside what may be read. List its directory under read.`,
    );
  const text = store(directory, fitTo(real.bytes.length, values), real);
  denials.noteStandIn(path, "dotenv");
  return { allowed: true, text };
}

function emptyConfig({ directory, denials }: StandInContext, { disk }: Site, path: string): Reply {
  if (!readGitConfig(disk, path).every(holdsToken)) {
    const cause = `git's config includes ${path}, which the run may not read, so git did without its settings`;
    denials.warn("GIT_INCLUDE_EMPTY", `${cause}. If it holds no secret, list it under read.`);
  }
  const text = store(directory, Buffer.alloc(0), { mode: 0o400, modified: new Date(0) });
  denials.noteStandIn(path, "git-include");
  return { allowed: true, text };
}

/** Any other program is refused, as the file is closed. Yarn is a script, so its name may be the second word. */
function isSearchedBy({ searchedBy = [] }: PackageManager, thread: number): boolean {
  const words = readFileSync(`/proc/${thread}/cmdline`, "latin1").split("\0", 2);
  return words.some((word) => keyPattern(searchedBy.join(" ")).test(nameOf(word)));
}

function emptyRegistries(context: StandInContext, site: Site, manager: PackageManager, path: string): Reply {
  const { policy, directory, denials } = context;
  if (!policy.holes.isClosed(path) && hasOtherSettings(site, manager, path))
    denials.warn(
      "NOT_INHERITED",
      `Only the registries of ${path} apply inside. If it holds no secret, list it under read.`,
    );
  denials.noteStandIn(path, "registries");
  return { allowed: true, text: store(directory, Buffer.alloc(0), { mode: 0o400, modified: new Date(0) }) };
}

/** Not so if it is also closed for another reason: it is listed under `secrets`, say, or is another name of a key. */
function isClosedAsDotenv({ holes, standIns }: Policy, path: string): boolean {
  const secrets = holes.allAround(path).filter(({ kind }) => kind === "secret");
  return secrets.every(
    (hole) => hole.path === path && hole.rule === "secret-name" && standIns.dotenvNames.has(hole.source),
  );
}

function isTracked(site: Site, path: string): boolean {
  for (let checkout = parentOf(path); checkout !== "/"; checkout = parentOf(checkout)) {
    if (site.disk.stat(`${checkout}/.git`) && trackedAmong(site, checkout, [path]).length > 0) return true;
  }
  return false;
}

/** A file is named by what it is and never written again, since a reader may still hold it. */
function store(directory: string, bytes: Buffer, { mode, modified }: { mode: number; modified: Date }): string {
  const file = `${directory}/stand-in-${createHash("sha256").update(`${mode} ${modified.getTime()} `).update(bytes).digest("hex")}`;
  if (existsSync(fsPath(file))) return file;
  writeFileSync(fsPath(`${file}.new`), bytes, { mode: (mode & 0o666) | 0o600 });
  utimesSync(fsPath(`${file}.new`), modified, modified);
  renameSync(fsPath(`${file}.new`), fsPath(file));
  return file;
}
