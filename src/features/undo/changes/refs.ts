import { decodeName } from "../../../core/base/names.js";
import type { MovedRef } from "../../../core/contract/changes.js";
import type { Entry, Snapshot } from "../store/entry.js";
import type { Trees } from "../store/trees.js";
import type { Change } from "../store/entry.js";

/** A path below `.git` that holds refs: the repository's directory, which is empty but for a submodule, and the name. */
const REF_FILE = /^((?:modules\/.+?\/)?)(packed-refs|refs\/.+|(?:worktrees\/[^/]+\/)?HEAD)$/s;
const REF_VALUE = /^(?:[0-9a-f]{40}|[0-9a-f]{64}|ref: \S{1,255})$/;
const FILE_LIMIT = 64 << 20;

/** The refs whose value differs. It reads the snapshots, so a ref that was only packed has not moved. */
export function movedRefs(trees: Trees, before: Snapshot, after: Snapshot, changes: Change[]): MovedRef[] {
  const touched = new Map<string, Set<string>>();
  for (const { path, gitDirectory } of changes) {
    const [, module, name] = (gitDirectory && REF_FILE.exec(path.slice(gitDirectory.length + 1))) || [];
    if (name === undefined || `/${module}`.includes("/logs/")) continue;
    const directory = `${gitDirectory}/${module}`.slice(0, -1);
    touched.set(directory, (touched.get(directory) ?? new Set<string>()).add(name));
  }
  return [...touched].flatMap(([gitDirectory, names]) => {
    const [old, fresh] = [refsIn(trees, before, gitDirectory), refsIn(trees, after, gitDirectory)];
    const all = names.delete("packed-refs") ? new Set([...names, ...old.packed.keys(), ...fresh.packed.keys()]) : names;
    const refs = [...all]
      .sort()
      .map((name) => ({ gitDirectory, name, before: old.value(name), after: fresh.value(name) }));
    return refs.filter((ref) => ref.before !== ref.after);
  });
}

function refsIn(
  trees: Trees,
  snapshot: Snapshot,
  gitDirectory: string,
): { packed: Map<string, string>; value(name: string): string | null } {
  const text = (entry: Entry | undefined, limit: number): string | undefined => {
    const isReadable = entry?.type === "file" && !entry.leftOut && entry.size <= limit;
    return isReadable ? decodeName(trees.objects.read(entry.content)) : undefined;
  };
  const lines = text(trees.at(snapshot, `${gitDirectory}/packed-refs`), FILE_LIMIT) ?? "";
  const packed = new Map<string, string>();
  for (const [, id = "", name = ""] of lines.matchAll(/^([0-9a-f]{40,64}) (refs\/\S{1,4096})$/gm)) packed.set(name, id);
  return {
    packed,
    value(name) {
      const value = text(trees.at(snapshot, `${gitDirectory}/${name}`), 4096)?.trim() ?? packed.get(name);
      return value !== undefined && REF_VALUE.test(value) ? value : null;
    },
  };
}
