import { existsSync, lstatSync, realpathSync } from "node:fs";
import { join } from "node:path";
import { CageError } from "../contract/errors.js";
import { fsPath } from "../base/names.js";
import type { GitCommand, GitProgram } from "../git/repository.js";
import { packageRoot } from "../installation.js";
import type { Launch, LaunchRule } from "../helper/plan-message.js";
import { compileFilter, type Row } from "./bpf.js";
import { landlockFor } from "./landlock.js";
import { filterTable } from "./seccomp.js";
import { OWN_ARCHITECTURE } from "./syscalls.js";

export interface GitRequest extends GitCommand {
  timeoutMs: number;
  maxOutputBytes: number;
  program: GitProgram | undefined;
}

/** Never the user's PATH, on which a run may have left a git of its own. */
const SYSTEM_PATH = ["/usr/bin", "/bin", "/usr/local/bin", "/run/current-system/sw/bin"];
const SYSTEM_FILES = ["/usr", "/bin", "/lib", "/lib64", "/nix/store", "/etc/ld.so.cache", "/dev/urandom"];

/** On the command line, these outrank the repository's own. */
const SETTINGS = [
  "core.hooksPath=/dev/null",
  "core.fsmonitor=",
  "core.attributesFile=/dev/null",
  "core.excludesFile=/dev/null",
  "gc.auto=0",
  "maintenance.auto=false",
];

const VARIABLES = {
  PATH: SYSTEM_PATH.join(":"),
  LC_ALL: "C",
  GIT_CONFIG_NOSYSTEM: "1",
  GIT_ATTR_NOSYSTEM: "1",
  GIT_NO_REPLACE_OBJECTS: "1",
  GIT_GRAFT_FILE: "/dev/null/none",
  GIT_NO_LAZY_FETCH: "1",
  // For a git that is too old to know the variable above. To clone a directory, a caller sets this to `file`.
  GIT_ALLOW_PROTOCOL: "",
  GIT_TERMINAL_PROMPT: "0",
  GIT_OPTIONAL_LOCKS: "0",
};

/** By Landlock ABI. Looking at one run can take a dozen gits. */
const FILTERS: Buffer[] = [];

const O_ACCMODE = 3;
const O_TRUNC = 0x200;
const EXECUTE = 1;

/** What stands in for the broker, which git does without so that it runs where no listener can be had. */
// prettier-ignore
const WITHOUT_BROKER: Row[] = [
  {
    calls: ["truncate"],
    // probe caged-git-no-truncate: "allow"
    action: "EACCES",
    reason: "Landlock does not see it below ABI 3",
  },
  { calls: ["open"], when: [{ argument: 1, mask: O_ACCMODE | O_TRUNC, is: [O_TRUNC] }], action: "EACCES", reason: "nor a truncating read" },
  { calls: ["openat"], when: [{ argument: 2, mask: O_ACCMODE | O_TRUNC, is: [O_TRUNC] }], action: "EACCES", reason: "nor a truncating read" },
  { calls: ["chmod", "fchmod", "fchmodat"], action: "succeed", reason: "git gives up on writing a config whose mode it cannot copy" },
];

/** The helper's plan for one git command: Landlock and seccomp alone. */
export function gitLaunch(request: GitRequest, landlockAbi: number): Launch {
  const landlock = landlockFor(landlockAbi, false);
  const { rights } = landlock;
  const config = realpathSync(join(packageRoot, "profiles", "caged.gitconfig"));
  const system = SYSTEM_FILES.filter((path) => existsSync(path)).map((path) => realpathSync(path));
  // probe caged-git-read-only: landlock.rights.write
  const readable = rights.read & ~EXECUTE;
  FILTERS[landlockAbi] ??= filterFor(landlockAbi);
  return {
    file: request.program?.path ?? systemGit(),
    argv: ["git", ...SETTINGS.flatMap((setting) => ["-c", setting]), ...request.args],
    env: { ...VARIABLES, GIT_CONFIG_GLOBAL: config, ...request.env },
    cwd: request.cwd,
    limits: { timeout: request.timeoutMs, output: request.maxOutputBytes },
    landlock,
    rules: [
      ...rules([...system, config, ...(request.program?.files ?? [])], rights.read),
      ...rules(["/dev/null"], rights.device),
      ...rules(request.read ?? [], readable),
      ...rules(request.write ?? [], rights.write & ~EXECUTE),
    ],
    filter: FILTERS[landlockAbi],
  };
}

function systemGit(): string {
  const git = SYSTEM_PATH.map((directory) => `${directory}/git`).find((path) => existsSync(path));
  if (git) return git;
  throw new CageError("GIT_FAILED", `There is no git in ${SYSTEM_PATH.join(", ")}. Install the system's git package.`);
}

function rules(paths: string[], rights: number): LaunchRule[] {
  return paths.flatMap((path): LaunchRule[] => {
    const stats = lstatSync(fsPath(path), { bigint: true, throwIfNoEntry: false });
    if (stats?.isSymbolicLink()) throw new Error(`${path} is a symbolic link`);
    return stats ? [{ path, kind: "root", rights, identity: `${stats.dev}:${stats.ino}` }] : [];
  });
}

function filterFor(landlockAbi: number): Buffer {
  const architecture = OWN_ARCHITECTURE;
  const closed = { broker: false, pidfdGetfd: false, openNetwork: false, ownUnixSockets: false };
  return compileFilter([...WITHOUT_BROKER, ...filterTable({ architecture, landlockAbi, ...closed })], architecture);
}
