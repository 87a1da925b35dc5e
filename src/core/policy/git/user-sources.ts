import { expandHome, from, parentOf } from "../../base/paths.js";
import { DEPTH_LIMIT, INCLUDE, INCLUDE_LIMIT } from "./config.js";
import { settingsInEnvironment, userGitRoots } from "./user-config.js";
import { parseGitConfig, type GitEntry } from "../../git/config-file.js";
import type { Site } from "../site.js";
import { WholeTexts } from "../whole-text.js";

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
  const { disk, settings } = site;
  const texts = new WholeTexts(disk);
  let includes = 0;

  const itemsOf = (entries: GitEntry[], above: GitSource[]): GitSource["items"] =>
    entries.flatMap((entry): GitSource["items"] => {
      const include = INCLUDE.exec(entry.key);
      if (!include) return [entry];
      if (!entry.value || above.length > DEPTH_LIMIT || ++includes > INCLUDE_LIMIT) return [];
      const parent = above.at(-1);
      const file = from(parentOf(parent?.file ?? "/"), expandHome(entry.value, settings.homeRoot));
      const condition = include[1] && portable(include[1], parentOf(parent?.real ?? "/"), settings.homeRoot);
      return read(file, above).map((source) => ({ ...source, condition }));
    });

  const read = (file: string, above: GitSource[]): GitSource[] => {
    const { real, stats } = disk.trace(file);
    if (!stats?.isFile() || above.some((source) => source.real === real)) return [];
    // probe inherit-git-trusted: true
    const isReachedSafely = above.every((source) => source.trusted);
    const trusted = isReachedSafely && site.trustedTrace(file) !== undefined;
    const source: GitSource = { file, real, trusted, items: [] };
    source.items = itemsOf(parseGitConfig(texts.read(file)).entries, [...above, source]);
    return [source];
  };

  const variables = itemsOf(settingsInEnvironment(settings.hostEnv), []);
  return [
    ...usualFiles(site),
    ...userGitRoots(settings).flatMap((file) => read(file, [])),
    ...(variables.length > 0 ? [{ file: "GIT_CONFIG_COUNT", real: "/", trusted: true, items: variables }] : []),
  ];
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

/** git reads these two without being told to, from a HOME that the run does not have. */
function usualFiles({ disk, settings: { homeRoot, hostEnv } }: Site): GitSource[] {
  const directory = `${hostEnv.XDG_CONFIG_HOME || `${homeRoot}/.config`}/git`;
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
