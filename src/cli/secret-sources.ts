import { realpathSync } from "node:fs";
import { type CageConfig, decodeName, type Denial, fsPath, isWithin, plan } from "../index.js";

/**
 * For each target that was refused for a secret's name, the path that has the name: it may be a directory above the
 * target or a link to it, and only that path can be lifted.
 */
export async function secretSources(denials: Denial[], config: CageConfig): Promise<Map<string, string>> {
  const targets = denials.filter(({ rule }) => rule === "secret-name").map(({ target }) => target);
  const holes = targets.length > 0 ? ((await plan(config).catch(() => undefined))?.holes ?? []) : [];
  const named = holes.filter(({ rule }) => rule === "secret-name").map(({ path }) => ({ path, real: realPath(path) }));
  return new Map(
    targets.map((target) => {
      const around = named.filter(({ real }) => isWithin(target, real));
      return [target, (around.find(({ path, real }) => path !== real) ?? around[0])?.path ?? target];
    }),
  );
}

function realPath(path: string): string {
  try {
    return decodeName(realpathSync.native(fsPath(path), "buffer"));
  } catch {
    return path;
  }
}
