import { isWithin } from "../../base/names.js";
import { expandHome, isBelow } from "../../base/paths.js";
import type { Holes } from "../holes.js";
import type { Site } from "../site.js";
import type { GitSetting } from "./config.js";
import { userIgnoreFile } from "./ignored.js";
import { gitDirectoriesOf } from "./pointers.js";

/** What git inside the cage needs of the user's own settings. */
export interface GitDefaults {
  settings: Record<string, string>;
  /** Ignore patterns: the user's own, and the workspace's secrets, which `git add -A` would fail on. */
  excludes: string;
}

const CARRIED = ["user.name", "user.email", "init.defaultbranch", "core.autocrlf", "pull.rebase", "pull.ff"];

export function gitDefaults(site: Site, holes: Holes, global: GitSetting[]): GitDefaults {
  const { workspace } = site.roots;
  const applying = global.filter(({ conditions }) =>
    conditions.every((condition) => workspace && holds(site, workspace, condition)),
  );
  const values = new Map(applying.map(({ key, value }) => [key, value]));
  const file = userIgnoreFile(site, applying);
  const ignore = file.startsWith("/") ? site.trustedTrace(file)?.real : undefined;
  const own = ignore && !holes.isClosed(ignore) ? site.disk.text(ignore) : undefined;
  const secrets = holes.all.filter(
    ({ kind, path }) => kind === "secret" && workspace && isBelow(path, workspace) && site.disk.stat(path),
  );
  const closed = ignorePatterns(
    site,
    secrets.map(({ path }) => path),
  );
  return {
    settings: Object.fromEntries([...values].filter(([key]) => CARRIED.includes(key))),
    excludes: [...(own ? [own] : []), ...new Set(closed)].join("\n"),
  };
}

/** For those of the paths that are in the workspace. */
export function ignorePatterns({ roots: { workspace } }: Site, paths: string[]): string[] {
  return paths.flatMap((path) =>
    workspace && isBelow(path, workspace) ? asPattern(path.slice(workspace.length)) : [],
  );
}

/** A config for `GIT_CONFIG_SYSTEM`: the lowest rank, so that a repository's own settings still win. */
export function gitConfigText(settings: Record<string, string>): string {
  const quoted = (value: string): string => `"${value.replace(/["\\]/g, "\\$&").replaceAll("\n", "\\n")}"`;
  return Object.entries(settings)
    .map(([key, value]) => `[${key.replace(".", "]\n\t")} = ${quoted(value)}\n`)
    .join("");
}

function asPattern(path: string): string {
  return path.replace(/[\\*?[ ]/g, "\\$&").replace(/[\r\n]/g, "?");
}

// The usual form, `gitdir:~/work/`, picks an identity by directory.
function holds({ disk, settings }: Site, workspace: string, condition: string): boolean {
  const directory = /^gitdir(?:\/i)?:(.+?)(?:\/|\/\*\*)?$/.exec(condition)?.[1];
  if (!directory) return false;
  const { own } = gitDirectoriesOf(disk, workspace);
  const path = expandHome(directory, settings.homeRoot);
  return path.startsWith("/")
    ? isWithin(own, disk.trace(path).real)
    : `${own}/`.includes(`/${path.replace(/^\*\*\//, "")}/`);
}
