import type { Warning } from "../../../core/contract/errors.js";
import type { Holes } from "../../../core/policy/holes.js";
import type { Site } from "../../../core/policy/site.js";
import { grantable, programPaths } from "../../../core/policy/toolchains.js";
import { showsCredential } from "../shared/credentials.js";
import { gitJudge } from "./settings.js";
import { entriesIn, isSource, type GitSource } from "../../../core/policy/git/user-sources.js";
import { leftOutWarning } from "../shared/left-out.js";
import type { GitKeys } from "../shared/schema.js";

/** The part of the user's git config that a run may have. */
export interface CarriedGit {
  /** An include without a condition is replaced by its settings. Those that turn signing on are still here. */
  items: GitSource["items"];
  /** The files and directories that those settings name, by their real paths. */
  named: string[];
  /** The same for the programs that they start, with what those need. */
  programs: string[];
  warnings: Warning[];
}

/** Asked twice: before the walk for what to grant, and after it, when all holes are known. */
export function carryGit(
  site: Site,
  keys: GitKeys,
  sources: GitSource[],
  holes: Holes,
  searchPath: string[],
): CarriedGit {
  const judge = gitJudge(site, keys);
  const inherits = site.settings.inherit.includes("git");
  const named: string[] = [];
  const programs: string[] = [];
  const leftOut: string[] = [];

  const carry = (source: GitSource): GitSource["items"] =>
    source.items.flatMap((item) => {
      if (isSource(item)) return carryInclude(item);
      const { entry, path, program, leftOut: why } = judge(item, source.trusted);
      const fault = why ?? (path && whyNotGranted(site, holes, path));
      if (fault) leftOut.push(`${shown(item.key)} in ${source.file} ${fault}`);
      if (fault || !entry) return [];
      if (inherits && path && path !== "/dev/null") {
        named.push(path);
        programs.push(...programsIn(site, path, searchPath));
      }
      if (program) programs.push(...programPaths(site, program, searchPath));
      return [entry];
    });

  const carryInclude = (source: GitSource): GitSource["items"] => {
    const { file, real, condition } = source;
    // probe inherit-git-closed: false
    const closed = isClosed(holes, real);
    if (closed || showsCredential(condition ?? "")) {
      const matters = entriesIn(source.items).some((entry) => judge(entry, true).entry);
      if (matters) leftOut.push(`${file} ${closed ? "is closed" : "has a credential in its condition"}`);
      return [];
    }
    const items = carry(source);
    return condition === undefined || items.length === 0 ? items : [{ ...source, items }];
  };

  // The user's main file may be closed so that a run does not see all of it, and commits still need a name.
  const items = sources.flatMap((source) => {
    if (!isClosed(holes, source.real)) return carry(source);
    if (inherits) leftOut.push(`${source.file} is closed, so only your identity is taken from it`);
    return source.items.filter((item) => !isSource(item) && judge(item, false).entry);
  });
  const remedy = "Keep tokens in variables, and your config outside closed and writable places.";
  return { items, named, programs, warnings: leftOutWarning("git settings", leftOut, remedy) };
}

/** A file that is closed for a token in it is what the filtered copy is for. */
function isClosed(holes: Holes, path: string): boolean {
  const secrets = holes.allAround(path).filter(({ kind }) => kind === "secret");
  return holes.isClosed(path) && secrets.some(({ rule }) => rule !== "git-token" && rule !== "secret-content");
}

function whyNotGranted(site: Site, holes: Holes, path: string): string | undefined {
  if (holes.isClosed(path)) return "names a closed path";
  return path === "/dev/null" || grantable(site, path) ? undefined : "names a directory that is too wide to open";
}

/** Hooks are often links into a repository of dotfiles, and need their interpreters. */
function programsIn(site: Site, directory: string, searchPath: string[]): string[] {
  if (!site.disk.stat(directory)?.isDirectory()) return [];
  return site.disk.list(directory).flatMap((name) => programPaths(site, `${directory}/${name}`, searchPath));
}

/** A warning goes into the report, and a subsection may be a URL with the token in it. */
function shown(key: string): string {
  const isPlain = /^[\w.-]+$/.test(key);
  return isPlain ? key : key.replace(/\..*\./s, ".*.");
}
