import { resolve } from "node:path";
import { childOf } from "../../core/base/paths.js";
import { readStart } from "../../core/fs/read.js";
import type { Site } from "../../core/policy/site.js";
import { installationOf } from "../../core/policy/toolchains.js";
import { expand } from "./caches.js";
import type { Ecosystem } from "./schema.js";

const NAME_ENTRY = /^\ufeff?name:\s*["']?(\w[\w.+-]*)/m;
const VIRTUALENVS = [".venv/pyvenv.cfg", "venv/pyvenv.cfg"];
const BASE_ENTRY = /^home = .*\/envs\/(\w[\w.+-]*)\/bin\r?$/m;
const MOST_BYTES = 1 << 16;

export interface CondaEnvironment {
  /** The directory that holds it, and the user's others. */
  parent: string;
  readable: string[];
}

/**
 * The environment that the project's file names, or else the one whose Python made its virtualenv. It need not be active.
 * A run can write either name, so it is looked for among the user's named environments alone.
 */
export function environmentOfProject(site: Site, { when, places = [] }: Ecosystem): CondaEnvironment | undefined {
  const name = nameIn(site, when?.names ?? [], NAME_ENTRY) ?? nameIn(site, VIRTUALENVS, BASE_ENTRY);
  if (!name) return undefined;
  const parents = places.flatMap((place) => expand(site, place) ?? []).map((path) => resolve(path));
  const parent = parents.find((path) => site.trustedTrace(`${path}/${name}/conda-meta`));
  return parent ? { parent, readable: installationOf(site, `${parent}/${name}/bin`) } : undefined;
}

/** From the first of these files that is at the top of a writable tree. */
function nameIn(site: Site, files: string[], entry: RegExp): string | undefined {
  const paths = site.trees.flatMap((tree) => files.map((file) => childOf(tree, file)));
  const path = paths.find((each) => site.disk.stat(each)?.isFile());
  return path && entry.exec(readStart(path, MOST_BYTES)?.toString() ?? "")?.[1];
}
