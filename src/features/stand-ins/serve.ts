import { readlinkSync } from "node:fs";
import { isWithinAny, nameOf, parentOf } from "../../core/base/paths.js";
import type { DotenvSettings } from "../../core/contract/settings.js";
import { readRegular } from "../../core/fs/read.js";
import type { Questioned, Reply } from "../../core/helper/questions.js";
import { NAME } from "../../core/helper/walk.js";
import { holdsToken, readGitConfig } from "../../core/policy/git/config.js";
import { trackedAmong } from "../../core/policy/git/tracked.js";
import { isGranted } from "../../core/policy/grants.js";
import type { Holes } from "../../core/policy/holes.js";
import type { Site } from "../../core/policy/site.js";
import type { ReadNote } from "../../core/run/denials.js";
import type { PlannedRun } from "../../core/run/feature.js";
import { EMPTY_STAND_IN, replyWithFile } from "../../core/run/stand-in-file.js";
import { blank } from "../../core/secrets/content.js";
import { harmlessIn } from "./harmless.js";
import type { StandIns } from "./paths.js";
import { fitTo, valuesFor } from "./text.js";
import type { Withheld } from "./withheld.js";

interface Serving {
  run: PlannedRun;
  standIns: StandIns;
  withheld: Withheld;
}

const LARGEST_FILE = 1 << 20;
const NONE: Reply = { allowed: false };
/** Programs that store what they read as the content of its path, and may later write that over the real file. */
const VERSION_CONTROL = /^(?:git|git-.*|gix|jj|hg|svn)(?: \(deleted\))?$/;

// None offers a flag: the only one that lifts the refusal would hand over the secret.
const NOTES = {
  dotenv: {
    served: true,
    text: "It is a secret, so the run got a stand-in without its values. To let one through, use `runcage allow --keep NAME` in another terminal, or dotenv.keep in the config. dotenv.set gives another value in its place.",
  },
  blanked: {
    served: true,
    text: "It holds a credential, so the run got the file without that value.",
  },
  copied: {
    served: false,
    text: "It is a secret, and GNU cp skips its stand-in as replaced. All other files are copied. Copy with tar instead: `tar c . | tar x -C DIR`.",
  },
  gitInclude: {
    served: true,
    text: "git's config includes it and the run may not read it, so git got an empty file.",
  },
  askedByGit: {
    served: false,
    text: "It is a secret, and git gets no stand-in, which it could store. If git failed on it, leave it out: `git stash -u`, not `-a`; `git add` without `-f`.",
  },
  tracked: {
    served: false,
    text: "git tracks it and it is not as committed, so it is closed and has no stand-in. Move its secrets to an ignored file, such as .env.local.",
  },
} satisfies Record<string, ReadNote>;

/** Answers a thread that opens a closed file for reading. It is decided anew each time: the file and git's index change. */
export async function serveStandIn(serving: Serving, file: Questioned, thread: number): Promise<Reply> {
  const { run, standIns } = serving;
  const { path, flags } = file;
  const site = run.policy.site.afresh();
  const { dotenv } = site.settings;
  const program = nameOf(readlinkSync(`/proc/${thread}/exe`));
  // probe stand-in-not-for-git: false
  const byGit = VERSION_CONTROL.test(program);
  if (standIns.gitIncludes.includes(path)) return byGit && !isTracked(site, path) ? emptyConfig(run, site, path) : NONE;
  const isDotenv = (flags & NAME.dotenv) !== 0 || standIns.linked.includes(path);
  if (!isDotenv) return blankedStandIn(run, file, byGit);
  if (dotenv === "closed" || !isClosedAsDotenv(run.policy.holes, standIns, path)) return NONE;
  // probe stand-in-not-when-tracked: false
  const tracked = isTracked(site, path);
  if (tracked || byGit) {
    run.denials.noteRead(path, tracked ? NOTES.tracked : NOTES.askedByGit);
    return NONE;
  }
  // cp compares the inode that it opened with the path's, and its own message names no cause.
  if (program === "cp") run.denials.noteRead(path, NOTES.copied);
  return dotenvStandIn(serving, dotenv, path);
}

async function dotenvStandIn(
  { run, standIns, withheld }: Serving,
  settings: DotenvSettings,
  path: string,
): Promise<Reply> {
  const dotenv = { ...settings, keep: [...settings.keep, ...run.allowed.flatMap(({ keep = [] }) => keep)] };
  const isHarmless = await harmlessIn(run.policy, standIns.templates, path);
  const real = readRegular({ path, links: "refuse" }, { maxBytes: LARGEST_FILE });
  if (real.problem) return NONE;
  // A run can leave a link to any file, and must not learn even a kept value of one that it was not granted.
  // probe stand-in-keeps-within-grants: true
  const granted = isGranted(run.policy.grants, path);
  const { values, missed, withheld: names } = valuesFor(dotenv, granted ? real.bytes : Buffer.alloc(0), isHarmless);
  withheld.set(path, new Set([...(withheld.get(path) ?? []), ...names]));
  if (missed) {
    const remedy = "Put that value in quotes, or use dotenv.set.";
    run.warn("DOTENV_NOT_KEPT", `dotenv.keep may miss a value of ${path}: ${missed}. ${remedy}`);
  }
  if (!granted && dotenv.keep.length > 0) {
    const cause = `dotenv.keep takes nothing from ${path}, which is outside what may be read`;
    run.warn("DOTENV_NOT_KEPT", `${cause}. List its directory under read.`);
  }
  const standIn = {
    bytes: fitTo(real.bytes.length, values),
    mode: Number(real.stats.mode),
    modified: real.stats.mtime,
  };
  const reply = replyWithFile(run.privateDirectory, standIn);
  run.denials.noteRead(path, NOTES.dotenv);
  return reply;
}

/** The file without its secret values. */
async function blankedStandIn(run: PlannedRun, { path, flags }: Questioned, byGit: boolean): Promise<Reply> {
  const { judge, grants, repositories } = run.policy;
  // A run can leave a link to any file, and must not learn even the rest of one that it was not granted.
  if (!isGranted(grants, path)) return NONE;
  // The user may have taken the value out since the start. The plan still closes the file then.
  const { kind } = await judge.verdict(path, flags);
  if (kind !== "blanked" && kind !== "ordinary") return NONE;
  const gitDirectories = repositories.flatMap(({ own, common }) => [own, common]);
  // git stores nothing that lies in a git directory, and cannot work without its config.
  // probe blanked-not-for-git: false
  const mayBeStored = byGit && !path.includes("/.git/") && !isWithinAny(path, gitDirectories);
  if (mayBeStored) {
    run.denials.noteRead(path, NOTES.askedByGit);
    return NONE;
  }
  const real = readRegular({ path, links: "refuse" }, { maxBytes: LARGEST_FILE });
  if (real.problem) return NONE;
  run.denials.noteRead(path, NOTES.blanked);
  const rest = blank(real.bytes, path);
  // Archivers take a file's size from its path.
  const bytes = Buffer.concat([rest, Buffer.alloc(Math.max(0, real.bytes.length - rest.length), "\n")]);
  return replyWithFile(run.privateDirectory, { bytes, mode: Number(real.stats.mode), modified: real.stats.mtime });
}

function emptyConfig(run: PlannedRun, { disk }: Site, path: string): Reply {
  if (!readGitConfig(disk, path).every(holdsToken)) {
    const cause = `git's config includes ${path}, which the run may not read, so git did without its settings`;
    run.warn("GIT_INCLUDE_EMPTY", `${cause}. If it holds no secret, list it under read.`);
  }
  run.denials.noteRead(path, NOTES.gitInclude);
  return replyWithFile(run.privateDirectory, EMPTY_STAND_IN);
}

/** Not so if it is also closed for another reason: it is listed under `secrets`, say, or is another name of a key. */
// probe stand-in-only-for-dotenv: true
function isClosedAsDotenv(holes: Holes, { dotenvNames }: StandIns, path: string): boolean {
  const secrets = holes.allAround(path).filter(({ kind }) => kind === "secret");
  return secrets.every((hole) => hole.path === path && hole.rule === "secret-name" && dotenvNames.has(hole.source));
}

function isTracked(site: Site, path: string): boolean {
  for (let checkout = parentOf(path); checkout !== "/"; checkout = parentOf(checkout)) {
    if (site.disk.stat(`${checkout}/.git`) && trackedAmong(site, checkout, [path]).length > 0) return true;
  }
  return false;
}
