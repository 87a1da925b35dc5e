import { formatGitConfig, WRITABLE_KEY, type GitEntry } from "../../git/config-file.js";
import { isSource, type GitSource } from "./user-sources.js";

/**
 * Config files, by path, that say what `items` say. The first is `path`. Each conditional include gets a file of its
 * own, so that git itself decides, in every repository and on every branch, whether it applies.
 */
export function gitCopies(
  path: string,
  items: GitSource["items"],
  convert: (entry: GitEntry) => GitEntry | [],
): Map<string, string> {
  const files = new Map<string, string>();
  const add = (file: string, content: GitSource["items"]): string => {
    files.set(file, "");
    const entries = content.flatMap((item) => {
      if (!isSource(item)) return convert(item);
      return { key: `includeif.${item.condition}.path`, value: add(`${path}-${files.size}`, item.items) };
    });
    files.set(file, formatGitConfig(entries.filter(({ key }) => WRITABLE_KEY.test(key))));
    return file;
  };
  add(path, items);
  return files;
}
