import type { Disk } from "../disk.js";
import { expandHome, from, parentOf } from "../../base/paths.js";
import { parseGitConfig } from "../../git/config-file.js";
import { WholeTexts } from "../whole-text.js";

export interface GitSetting {
  /** `section.subsection.name`, with section and name in lower case. */
  key: string;
  value: string;
  file: string;
  /** The `includeIf` conditions under which the file was reached. */
  conditions: string[];
}

/** Settings, in the order in which git applies them. */
export interface LoadedGitConfig {
  settings: GitSetting[];
  /** Every file that they come from or may come from, read or not. */
  files: string[];
  /** The files that were not read whole, each with the reason. */
  unread: string[];
}

export const INCLUDE = /^include(?:if\.(.*))?\.path$/s;
/** git's own. It refuses a config that goes deeper. */
export const DEPTH_LIMIT = 10;
export const INCLUDE_LIMIT = 1000;

/** Reads one config file as data: git itself would run what a hostile one names. */
export function readGitConfig(disk: Disk, file: string): GitSetting[] {
  return settingsIn(new WholeTexts(disk), file, []);
}

/** The settings of these files and of all that they include, on whatever condition. */
export function readWithIncludes(disk: Disk, roots: string[], home: string): LoadedGitConfig {
  // Each has limits of its own, so that a bloated one cannot crowd out the others.
  const loaded = [...new Set(roots)].map((root) => readRoot(disk, root, home));
  return {
    settings: loaded.flatMap(({ settings }) => settings),
    files: [...new Set(loaded.flatMap(({ files }) => files))],
    unread: loaded.flatMap(({ unread }) => unread),
  };
}

export function isInclude({ key }: GitSetting): boolean {
  return INCLUDE.test(key);
}

/** Whether the setting holds a password or a token, as a CI checkout leaves behind. */
export function holdsToken({ key, value }: GitSetting): boolean {
  if (key.endsWith(".extraheader")) return /authorization|token|cookie/i.test(value);
  if (/\.(password|pass|token|oauthtoken|smtppass)$/.test(key)) return true;
  return /\bhttps?:\/\/(?:[^/@:\s]{0,256}:[^/@\s]{1,4096}|[\w-]{20,4096})@/.test(`${key} ${value}`);
}

function readRoot(disk: Disk, root: string, home: string): LoadedGitConfig {
  const texts = new WholeTexts(disk);
  const files = new Set<string>();
  let includes = 0;
  const read = (file: string, conditions: string[], above: string[]): GitSetting[] => {
    if (++includes > INCLUDE_LIMIT) {
      if (includes === INCLUDE_LIMIT + 1) texts.note(root, `includes over ${INCLUDE_LIMIT} files`);
      return [];
    }
    files.add(file);
    const { real } = disk.trace(file);
    if (above.includes(real)) return [];
    if (above.length > DEPTH_LIMIT) {
      texts.note(file, `is included over ${DEPTH_LIMIT} deep`);
      return [];
    }
    return settingsIn(texts, file, conditions).flatMap((setting) => {
      const include = INCLUDE.exec(setting.key);
      if (!include) return setting;
      const included = from(parentOf(file), expandHome(setting.value, home));
      return read(included, include[1] ? [...conditions, include[1]] : conditions, [...above, real]);
    });
  };
  return { settings: read(root, [], []), files: [...files], unread: texts.unread };
}

function settingsIn(texts: WholeTexts, file: string, conditions: string[]): GitSetting[] {
  return parseGitConfig(texts.read(file)).entries.map(({ key, value = "true" }) => ({ key, value, file, conditions }));
}
