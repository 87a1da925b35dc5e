// A git config with all that it includes, read as data: git itself would run what a hostile one names.
import { expandHome, from, parentOf } from "../base/paths.js";
import { parseGitConfig, type GitEntry } from "./config-file.js";
import { readingsOf } from "./config-paths.js";

/** One file, with the files that it includes in their places. One that is missing, or was not read, has no items. */
export interface ConfigTree {
  file: string;
  real: string;
  /** That of its `includeIf`. */
  condition?: string | undefined;
  items: (GitEntry | ConfigTree)[];
}

export interface GitSetting {
  /** `section.subsection.name`, with section and name in lower case. */
  key: string;
  value: string;
  file: string;
}

/** How the files are reached. */
export interface ConfigReader {
  /** What `~` stands for. */
  home: string;
  realPath(file: string): string;
  /** Empty for what is no regular file. */
  text(file: string): string;
  /** Is told of a file that a limit keeps from being read whole. */
  noteUnread(file: string, reason: string): void;
}

const INCLUDE = /^include(?:if\.(.*))?\.path$/s;
/** git's own. It refuses a config that goes deeper. */
const DEPTH_LIMIT = 10;
const FILE_LIMIT = 1000;

/** Follows every include, whatever its condition. `entries` stand in for the text of a config that is in no file. */
export function readConfigTree(reader: ConfigReader, root: string, entries?: GitEntry[]): ConfigTree {
  let files = 1;

  const read = (file: string, condition: string | undefined, above: string[]): ConfigTree => {
    const tree: ConfigTree = { file, real: reader.realPath(file), condition, items: [] };
    if (above.includes(tree.real)) return tree;
    if (above.length > DEPTH_LIMIT) reader.noteUnread(file, `is included over ${DEPTH_LIMIT} deep`);
    else tree.items = withIncludes(parseGitConfig(reader.text(file)).entries, parentOf(file), [...above, tree.real]);
    return tree;
  };

  const withIncludes = (all: GitEntry[], directory: string, above: string[]): ConfigTree["items"] =>
    all.flatMap((entry): ConfigTree["items"] => {
      const include = INCLUDE.exec(entry.key);
      if (!include) return [entry];
      if (!entry.value) return [];
      files++;
      if (files === FILE_LIMIT + 1) reader.noteUnread(root, `includes over ${FILE_LIMIT} files`);
      if (files > FILE_LIMIT) return [];
      const paths = readingsOf(entry.value).map((value) => from(directory, expandHome(value, reader.home)));
      return paths.map((path) => read(path, include[1], above));
    });

  // git refuses a relative include in a config that is in no file, so the directory does not matter.
  return entries ? { file: root, real: "/", items: withIncludes(entries, "/", []) } : read(root, undefined, []);
}

/** Every setting, whatever its condition, in the order in which git applies them. */
export function settingsOf({ file, items }: ConfigTree): GitSetting[] {
  return items.flatMap((item) => {
    if ("items" in item) return settingsOf(item);
    return { key: item.key, value: item.value ?? "true", file };
  });
}

/** Every file that it includes or may include, at any depth, whether that exists or not. */
export function includedFiles({ items }: ConfigTree): string[] {
  return items.flatMap((item) => ("items" in item ? [item.file, ...includedFiles(item)] : []));
}
