import { configPath } from "../../git/config-paths.js";
import { isWithin } from "../../base/names.js";
import { parentOf } from "../../base/paths.js";
import type { GitSetting } from "../../git/config-tree.js";
import type { Site } from "../site.js";
import { gitDirectoriesOf } from "./pointers.js";
import { readUserGitConfig, userGitDirectory } from "./user-config.js";

/**
 * The ignore file that names this directory itself, or all in it. An ignored directory above it, such as `dist/`, does not
 * count. Nor does a pattern with `!`, which a run could add further down.
 */
export async function ignoreFileNaming(site: Site, checkout: string, directory: string): Promise<string | undefined> {
  const { disk } = site;
  const textOf = (file: string): string => (file.startsWith("/") ? (disk.text(file) ?? "") : "");
  const own = `${directory}/.gitignore`;
  const ownLines = textOf(own).split("\n");
  if (ownLines.some((line) => line.trim() === "*")) return own;

  const files = [
    { file: userIgnoreFile(site, readUserGitConfig(site).settings), base: checkout },
    { file: `${gitDirectoriesOf(disk, checkout).common}/info/exclude`, base: checkout },
  ];
  for (let base = parentOf(directory); isWithin(base, checkout); base = parentOf(base)) {
    files.push({ file: `${base}/.gitignore`, base });
  }
  const { namesDirectory } = await import("../../git/ignore-patterns.js");
  return files.find(({ file, base }) => namesDirectory(textOf(file), directory.slice(base.length + 1)))?.file;
}

/** The user's own list of what git ignores everywhere. */
export function userIgnoreFile(site: Site, settings: GitSetting[]): string {
  const named = settings.findLast(({ key }) => key === "core.excludesfile")?.value;
  return configPath(named ?? `${userGitDirectory(site.settings)}/ignore`, site.settings.homeRoot);
}
