import type { GitEntry } from "../../git/config-file.js";
import { repositoryAt } from "../../policy/git/repositories.js";
import { isSource, readGitSources, type GitSource } from "../../policy/git/user-sources.js";
import type { Site } from "../../policy/site.js";

/** The user's git config as it applies to one URL. */
export interface OwnConfig {
  entries: GitEntry[];
  /** The files that are left out, because a run could have written them. */
  ignored: string[];
}

/**
 * git would decide on an `includeIf` by reading the workspace's own config, which a run can change. So it is decided
 * here: by where the workspace lies, and by the listed URL in place of its remotes. A run picks the branch, so
 * `onbranch` never holds.
 */
export async function readOwnConfig(site: Site, url: string): Promise<OwnConfig> {
  const { default: picomatch } = await import("picomatch/posix.js");
  const { workspace } = site.roots;
  const gitDirectory = workspace && repositoryAt(site, workspace).own;
  const matches = (text: string, pattern: string, nocase: boolean): boolean =>
    picomatch.isMatch(text, pattern, { dot: true, nocase, nobrace: true, noextglob: true, nonegate: true });

  const holds = (condition: string): boolean => {
    const [, kind, pattern] = /^(gitdir|gitdir\/i|hasconfig:remote\.\*\.url):(.+)$/s.exec(condition) ?? [];
    if (!kind || !pattern) return false;
    if (kind.startsWith("hasconfig")) return matches(url, pattern, false);
    const whole = pattern.replace(/^(?!\/)/, "/**/").replace(/\/$/, "/**");
    return gitDirectory !== undefined && matches(gitDirectory, whole, kind.endsWith("/i"));
  };

  const ignored: string[] = [];
  const entriesOf = (source: GitSource): GitEntry[] => {
    if (source.condition !== undefined && !holds(source.condition)) return [];
    // probe outside-config-trusted: true
    const isTrusted = source.trusted;
    if (isTrusted) return source.items.flatMap((item) => (isSource(item) ? entriesOf(item) : item));
    ignored.push(source.file);
    return [];
  };
  return { entries: readGitSources(site).flatMap(entriesOf), ignored };
}

export function settingIn({ entries }: OwnConfig, key: string): string | undefined {
  return entries.findLast((entry) => entry.key === key)?.value;
}

/** The variables that give git these settings, and no others. */
export function configVariables({ entries }: OwnConfig): Record<string, string> {
  const needed = entries.filter(({ key }) => /^(credential|http)\./.test(key));
  const pairs = needed.flatMap(({ key, value = "true" }, at): [string, string][] => [
    [`GIT_CONFIG_KEY_${at}`, key],
    [`GIT_CONFIG_VALUE_${at}`, value],
  ]);
  return { ...Object.fromEntries(pairs), GIT_CONFIG_COUNT: String(needed.length) };
}
