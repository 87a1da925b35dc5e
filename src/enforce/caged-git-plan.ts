import { existsSync, lstatSync, realpathSync } from "node:fs";
import { join } from "node:path";
import { CageError } from "../base/errors.js";
import { fsPath } from "../base/names.js";
import { packageRoot } from "../config/installation.js";
import type { Field } from "../helper/wire.js";
import { compileFilter, type Row } from "./bpf.js";
import type { GitRequest } from "./caged-git.js";
import { landlockFor } from "./landlock.js";
import { filterTable } from "./seccomp.js";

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

const [O_ACCMODE, O_TRUNC, EXECUTE, RLIMIT_CORE] = [3, 0x200, 1, 4];

/** What stands in for the broker, which git does without so that it runs where no listener can be had. */
// prettier-ignore
const WITHOUT_BROKER: Row[] = [
  { calls: ["truncate"], action: "EACCES", reason: "Landlock does not see it below ABI 3" },
  { calls: ["open"], when: [{ argument: 1, mask: O_ACCMODE | O_TRUNC, is: [O_TRUNC] }], action: "EACCES", reason: "nor a truncating read" },
  { calls: ["openat"], when: [{ argument: 2, mask: O_ACCMODE | O_TRUNC, is: [O_TRUNC] }], action: "EACCES", reason: "nor a truncating read" },
  { calls: ["chmod", "fchmod", "fchmodat"], action: "succeed", reason: "git gives up on writing a config whose mode it cannot copy" },
];

/** The helper's plan for one git command: Landlock and seccomp alone. */
export function gitPlanMessage(
  request: GitRequest & { timeoutMs: number; maxOutputBytes: number },
  landlockAbi: number,
): Field[] {
  const { command, broker, rights, fileRights } = landlockFor(landlockAbi, false);
  const config = realpathSync(join(packageRoot, "profiles", "caged.gitconfig"));
  const argv = ["git", ...SETTINGS.flatMap((setting) => ["-c", setting]), ...request.args];
  const variables = Object.entries({ ...VARIABLES, GIT_CONFIG_GLOBAL: config, ...request.env });
  const system = SYSTEM_FILES.filter((path) => existsSync(path)).map((path) => realpathSync(path));
  const fields: Field[] = [
    ...["plan", systemGit(), request.cwd, ""],
    ...[command, broker].flatMap(({ files, network, scopes }) => [files, network, scopes]),
    ...[fileRights, rights.write, rights.device, request.timeoutMs, request.maxOutputBytes, 0, 0, 0, 0, 0],
    ...rules([...system, config], rights.read),
    ...rules(["/dev/null"], rights.device),
    ...rules(request.read, rights.read & ~EXECUTE),
    ...rules(request.write ?? [], rights.write & ~EXECUTE),
    ...argv.flatMap((argument) => ["argument", argument]),
    ...variables.flatMap(([name, value]) => ["variable", `${name}=${value}`]),
    ...["rlimit", "on core dumps", RLIMIT_CORE, 0, 0],
    ...["filter", filterFor(landlockAbi).toString("hex")],
  ];
  // NUL ends a field, so text from a hostile tree could otherwise add rules of its own.
  if (fields.some((field) => String(field).includes("\0"))) throw new Error("an argument or a variable holds NUL");
  return fields;
}

function systemGit(): string {
  const git = SYSTEM_PATH.map((directory) => `${directory}/git`).find((path) => existsSync(path));
  if (git) return git;
  throw new CageError("GIT_FAILED", `There is no git in ${SYSTEM_PATH.join(", ")}. Install the system's git package.`);
}

function rules(paths: string[], rights: number): Field[] {
  return paths.flatMap((path) => {
    const stats = lstatSync(fsPath(path), { bigint: true, throwIfNoEntry: false });
    if (stats?.isSymbolicLink()) throw new Error(`${path} is a symbolic link`);
    return stats ? ["rule", path, 0, rights, stats.dev, stats.ino] : [];
  });
}

function filterFor(landlockAbi: number): Buffer {
  const architecture = process.arch === "arm64" ? "arm64" : "x64";
  const closed = { broker: false, pidfdGetfd: false, openNetwork: false, ownUnixSockets: false };
  return compileFilter([...WITHOUT_BROKER, ...filterTable({ architecture, landlockAbi, ...closed })], architecture);
}
