import type { Disk } from "../disk.js";
import { expandHome, from, parentOf } from "../../base/paths.js";
import { parseGitConfig } from "../readers/git-config.js";

export interface GitSetting {
  /** `section.subsection.name`, with section and name in lower case. */
  key: string;
  value: string;
  file: string;
  /** The `includeIf` conditions under which the file was reached. */
  conditions: string[];
}

const INCLUDE = /^include(?:if\.(.*))?\.path$/;
const FILE_LIMIT = 32;

/** Reads a config file as data: git itself would run what a hostile one names. */
export function readGitConfig(disk: Disk, file: string): GitSetting[] {
  const { entries } = parseGitConfig(disk.text(file) ?? "");
  return entries.map(({ key, value = "true" }) => ({ key, value, file, conditions: [] }));
}

/** The settings of these files and of all that they include, on whatever condition, and every such file. */
export function readWithIncludes(
  disk: Disk,
  roots: string[],
  home: string,
): { settings: GitSetting[]; files: string[] } {
  const files: string[] = [];
  const read = (file: string, conditions: string[]): GitSetting[] => {
    if (files.includes(file) || files.push(file) > FILE_LIMIT) return [];
    return readGitConfig(disk, file).flatMap((setting) => {
      const include = INCLUDE.exec(setting.key);
      if (!include) return { ...setting, conditions };
      return read(
        from(parentOf(file), expandHome(setting.value, home)),
        include[1] ? [...conditions, include[1]] : conditions,
      );
    });
  };
  return { settings: roots.flatMap((file) => read(file, [])), files };
}

/** Whether the setting holds a password or a token, as a CI checkout leaves behind. */
export function holdsToken({ key, value }: GitSetting): boolean {
  if (key.endsWith(".extraheader")) return /authorization|token|cookie/i.test(value);
  if (/\.(password|pass|token|oauthtoken|smtppass)$/.test(key)) return true;
  return /\bhttps?:\/\/(?:[^/@:\s]{0,256}:[^/@\s]{1,4096}|[\w-]{20,4096})@/.test(`${key} ${value}`);
}
