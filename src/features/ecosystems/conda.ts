import { resolve } from "node:path";
import { childOf } from "../../core/base/paths.js";
import { readStart } from "../../core/fs/read.js";
import type { Site } from "../../core/policy/site.js";
import { installationOf } from "../../core/policy/toolchains.js";
import { expand } from "./caches.js";
import type { Ecosystem } from "./schema.js";

const NAME_ENTRY = /^\ufeff?name:\s*["']?(\w[\w.+-]*)/m;
const MOST_BYTES = 1 << 16;

export interface CondaEnvironment {
  /** The directory that holds it, and the user's others. */
  parent: string;
  readable: string[];
}

/** The environment that the project's file names. It need not be active, as `conda run -n NAME` finds it. */
export function environmentOfProject(site: Site, { when, places = [] }: Ecosystem): CondaEnvironment | undefined {
  const files = site.trees.flatMap((tree) => (when?.names ?? []).map((file) => childOf(tree, file)));
  const file = files.find((path) => site.disk.stat(path)?.isFile());
  const name = file && NAME_ENTRY.exec(readStart(file, MOST_BYTES)?.toString() ?? "")?.[1];
  if (!name) return undefined;
  const parents = places.flatMap((place) => expand(site, place) ?? []).map((path) => resolve(path));
  const parent = parents.find((path) => site.trustedTrace(`${path}/${name}/conda-meta`));
  return parent ? { parent, readable: installationOf(site, `${parent}/${name}/bin`) } : undefined;
}
