import { isWithin } from "../../base/names.js";
import { childOf, expandHome, nameOf, parentOf } from "../../base/paths.js";
import type { Site } from "../site.js";
import type { GitSetting } from "./config.js";
import { gitDirectoriesOf } from "./pointers.js";
import { readGlobalGitConfig } from "./repositories.js";

/**
 * The ignore file that names this directory itself, or all in it. An ignored directory above it, such as `dist/`, does not
 * count. Nor does a pattern with `!`, which a run could add further down.
 */
export function ignoreFileNaming(site: Site, checkout: string, directory: string): string | undefined {
  const { disk } = site;
  if (patternsIn(site, `${directory}/.gitignore`).includes("*")) return `${directory}/.gitignore`;
  const files = [
    { file: userIgnoreFile(site, readGlobalGitConfig(site).settings), base: checkout },
    { file: `${gitDirectoriesOf(disk, checkout).common}/info/exclude`, base: checkout },
  ];
  for (let base = parentOf(directory); isWithin(base, checkout); base = parentOf(base))
    files.push({ file: `${base}/.gitignore`, base });
  return files.find(({ file, base }) => patternsIn(site, file).some((pattern) => names(pattern, base, directory)))
    ?.file;
}

/** The user's own list of what git ignores everywhere. */
export function userIgnoreFile({ settings: { homeRoot, hostEnv } }: Site, settings: GitSetting[]): string {
  const usual = `${hostEnv.XDG_CONFIG_HOME || `${homeRoot}/.config`}/git/ignore`;
  return expandHome(settings.findLast(({ key }) => key === "core.excludesfile")?.value ?? usual, homeRoot);
}

function patternsIn({ disk }: Site, file: string): string[] {
  const lines = (file.startsWith("/") ? (disk.text(file) ?? "") : "").split("\n").map((line) => line.trim());
  return lines.filter((line) => line !== "" && !/^[#!]/.test(line));
}

// Wildcards before the last name are taken to match, which can only close more.
function names(pattern: string, base: string, directory: string): boolean {
  const path = pattern.replace(/\/\*{0,2}$/, "");
  const [last, name] = [nameOf(path).toLowerCase(), nameOf(directory).toLowerCase()];
  const stem = last.replaceAll("*", "");
  if (last !== name && !(last.includes("*") && stem.length > 3 && name.includes(stem))) return false;
  if (!path.includes("/") || /[*?[]/.test(parentOf(path))) return true;
  return parentOf(childOf(base, path.replace(/^\//, ""))) === parentOf(directory);
}
