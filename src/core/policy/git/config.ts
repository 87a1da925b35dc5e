import { parseGitConfig, type GitEntry } from "../../git/config-file.js";
import { includedFiles, readConfigTree, settingsOf, type ConfigTree, type GitSetting } from "../../git/config-tree.js";
import { holdsCredential, isCredentialName } from "../../secrets/patterns.js";
import type { Disk } from "../disk.js";
import { WholeTexts } from "../whole-text.js";

/** Settings, in the order in which git applies them. */
export interface LoadedGitConfig {
  settings: GitSetting[];
  /** Every file that they come from or may come from, read or not. */
  files: string[];
  /** The files that were not read whole, each with the reason. */
  unread: string[];
}

/** Where a config starts: a file, or settings that are in none, under a name for messages. */
export type ConfigRoot = string | { name: string; entries: GitEntry[] };

/** The settings of one file, without what it includes. */
export function readGitConfig(disk: Disk, file: string): GitSetting[] {
  return settingsOf({ file, real: file, items: parseGitConfig(new WholeTexts(disk).read(file)).entries });
}

/** The settings of these roots and of all that they include, on whatever condition. */
export function readWithIncludes(disk: Disk, roots: ConfigRoot[], home: string): LoadedGitConfig {
  const read = [...new Set(roots)].map((root) => {
    const { tree, unread } = readTree(disk, root, home);
    return { tree, unread, files: [...(typeof root === "string" ? [root] : []), ...includedFiles(tree)] };
  });
  return {
    settings: read.flatMap(({ tree }) => settingsOf(tree)),
    files: [...new Set(read.flatMap(({ files }) => files))],
    unread: read.flatMap(({ unread }) => unread),
  };
}

/** Each root has limits of its own, so that a bloated one cannot crowd out the others. */
export function readTree(disk: Disk, root: ConfigRoot, home: string): { tree: ConfigTree; unread: string[] } {
  const texts = new WholeTexts(disk);
  const reader = {
    home,
    realPath: (file: string): string => disk.trace(file).real,
    text: (file: string): string => texts.read(file),
    noteUnread: (file: string, reason: string): void => texts.note(file, reason),
  };
  const isFile = typeof root === "string";
  const tree = isFile ? readConfigTree(reader, root) : readConfigTree(reader, root.name, root.entries);
  return { tree, unread: texts.unread };
}

/** Whether the setting holds a password or a token, as a CI checkout leaves behind. */
export function holdsToken({ key, value }: Pick<GitSetting, "key" | "value">): boolean {
  const name = key.slice(key.lastIndexOf(".") + 1);
  if (name === "extraheader") return isCredentialName(value, "possible");
  // In these sections the name is a command's, such as `alias.token`.
  const isFreeName = /^(?:alias|pager)\./.test(key);
  if (!isFreeName && isCredentialName(name, "certain")) return true;
  return holdsCredential(`${key} ${value}`, { url: "likely" });
}
