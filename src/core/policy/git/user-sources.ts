import { parentOf } from "../../base/paths.js";
import type { GitEntry } from "../../git/config-file.js";
import type { ConfigTree } from "../../git/config-tree.js";
import type { Site } from "../site.js";
import { readTree } from "./config.js";
import { userGitDirectory, userGitRoots } from "./user-config.js";

/** One file of the user's git config, with the files that it includes in their places. */
export interface GitSource {
  file: string;
  real: string;
  /** False if a run could have written it, or a file that leads to it. */
  trusted: boolean;
  /** That of its `includeIf`, spelt so that it means the same from another file and under another HOME. */
  condition?: string | undefined;
  items: (GitEntry | GitSource)[];
}

/** The user's config in the order in which git reads it. */
export function readGitSources(site: Site): GitSource[] {
  const sources = userGitRoots(site.settings).flatMap((root): GitSource[] => {
    const { tree } = readTree(site.disk, root, site.settings.homeRoot);
    if (typeof root === "string") return sourceOf(site, tree, { real: "/", trusted: true });
    return [withItems(site, { ...tree, trusted: true, items: [] }, tree)];
  });
  return [...usualFiles(site), ...sources];
}

export function isSource(item: GitEntry | GitSource): item is GitSource {
  return "items" in item;
}

/** Every setting in these, whatever its condition. */
export function entriesIn(items: GitSource["items"]): GitEntry[] {
  return items.flatMap((item) => (isSource(item) ? entriesIn(item.items) : item));
}

/** The same settings, with each include that has no condition replaced by what it includes. */
export function withoutPlainIncludes(items: GitSource["items"]): GitSource["items"] {
  return items.flatMap((item) => {
    if (!isSource(item)) return item;
    const included = withoutPlainIncludes(item.items);
    return item.condition === undefined ? included : { ...item, items: included };
  });
}

/** A path as a pattern that matches only itself. */
export function literalPattern(path: string): string {
  return path.replace(/[\\*?[]/g, "\\$&");
}

/** None if the file is missing. */
function sourceOf(site: Site, tree: ConfigTree, parent: Pick<GitSource, "real" | "trusted">): GitSource[] {
  const { file, real } = tree;
  if (!site.disk.stat(real)?.isFile()) return [];
  // probe inherit-git-trusted: true
  const isReachedSafely = parent.trusted;
  const trusted = isReachedSafely && site.trustedTrace(file) !== undefined;
  const condition = tree.condition && portable(tree.condition, parentOf(parent.real), site.settings.homeRoot);
  return [withItems(site, { file, real, trusted, condition, items: [] }, tree)];
}

function withItems(site: Site, source: GitSource, tree: ConfigTree): GitSource {
  const items = tree.items.flatMap((item): GitSource["items"] =>
    "items" in item ? sourceOf(site, item, source) : [item],
  );
  return { ...source, items };
}

/** git reads these two without being told to, from a HOME that the run does not have. */
function usualFiles({ disk, settings }: Site): GitSource[] {
  const directory = userGitDirectory(settings);
  const items = [
    { key: "core.excludesfile", value: `${directory}/ignore` },
    { key: "core.attributesfile", value: `${directory}/attributes` },
  ].filter(({ value }) => value.startsWith("/") && disk.trace(value).stats);
  return items.length > 0 ? [{ file: directory, real: "/", trusted: true, items }] : [];
}

function portable(condition: string, directory: string, home: string): string {
  return condition.replace(
    /^(gitdir(?:\/i)?:)([~.])(?=\/)/,
    (_, kind: string, start: string) => kind + literalPattern(start === "~" ? home : directory).replace(/^\/$/, ""),
  );
}
