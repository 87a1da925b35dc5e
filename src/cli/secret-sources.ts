import { statSync } from "node:fs";
import { type CageConfig, type Denial, fsPath, isWithin, plan } from "../index.js";

/**
 * For each target that was refused for a secret's name, the path that has the name: it may be a directory above the
 * target or a link to it, and only that path can be lifted. A plan lists it before the holes that follow from it.
 */
export async function secretSources(denials: Denial[], config: CageConfig): Promise<Map<string, string>> {
  const targets = denials.filter(({ rule }) => rule === "secret-name").map(({ target }) => target);
  const holes = targets.length > 0 ? ((await plan(config).catch(() => undefined))?.holes ?? []) : [];
  const named = holes.filter(({ rule }) => rule === "secret-name").map(({ path }) => ({ path, file: fileAt(path) }));
  return new Map(
    targets.map((target) => {
      const hole = named.find(({ path }) => isWithin(target, path));
      const source = hole?.file === undefined ? hole : named.find(({ file }) => file === hole.file);
      return [target, source?.path ?? target];
    }),
  );
}

function fileAt(path: string): string | undefined {
  try {
    const { dev, ino } = statSync(fsPath(path), { bigint: true });
    return `${dev}:${ino}`;
  } catch {
    return undefined;
  }
}
