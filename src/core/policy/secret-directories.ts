import { isWithin } from "../base/names.js";
import { childOf, nameOf, parentOf } from "../base/paths.js";
import type { Find } from "../helper/walk.js";
import { namesMeaning } from "./data.js";
import { NOTHING, pinCheckout, protectFound, type Found } from "./found.js";
import { ignoreFileNaming } from "./git/ignored.js";
import { trackedAmong } from "./git/tracked.js";
import type { Site } from "./site.js";

/** A larger directory called `secrets` is closed whole. */
const ENTRY_LIMIT = 5000;

/** What is secret of a directory with a secret's name. `evidence` keeps in place what the answer rests on. */
export function secretsInDirectory(site: Site, { path, root }: Find): { paths: string[]; evidence: Found } {
  const { disk } = site;
  const [name, parent] = [nameOf(path).toLowerCase(), parentOf(path)];
  const whole = (evidence: Found = NOTHING): { paths: string[]; evidence: Found } => ({ paths: [path], evidence });
  if (name === ".env" && disk.trace(`${path}/pyvenv.cfg`).stats)
    return { paths: strangersInVirtualenv(site, path), evidence: NOTHING };
  if (name !== "secrets" || parent === root.path) return whole();
  if (disk.stat(`${parent}/.git`)) return whole(pinCheckout(site, parent));
  // A toolchain's own modules are often called so.
  if (root.mode === "toolchain-names") return { paths: [], evidence: NOTHING };

  const files = filesBeneath(site, path);
  const data = files?.filter((file) => !isSource(site, file));
  if (!files || !data || data.length === files.length) return whole();
  const checkout = checkoutAround(site, parent);
  const ignoreFile = checkout && ignoreFileNaming(site, checkout, path);
  if (ignoreFile) return whole(protectFound(site, ignoreFile, "ignores-secrets"));
  // A run can add a source file, so one does not open the rest.
  const tracked = checkout ? trackedAmong(site, checkout, data) : [];
  return { paths: data.filter((file) => !tracked.includes(file)), evidence: NOTHING };
}

// A run can add the file that marks a virtualenv, so that opens only what a virtualenv has.
function strangersInVirtualenv({ disk, data }: Site, path: string): string[] {
  return disk
    .list(disk.trace(path).real)
    .filter((name) => !data.source.virtualenv.names.includes(name))
    .map((name) => childOf(path, name));
}

function filesBeneath({ disk, data }: Site, directory: string): string[] | undefined {
  const skipped = [...namesMeaning(data, "skipped"), ".git"];
  const inside = (path: string): string[] =>
    disk.list(disk.trace(path).real).flatMap((name) => (skipped.includes(name) ? [] : childOf(path, name)));
  const entries = inside(directory);
  const files: string[] = [];
  for (const path of entries) {
    if (entries.length > ENTRY_LIMIT) return undefined;
    const { stats, links } = disk.trace(path);
    if (stats?.isDirectory() && !links.at(-1)?.final) entries.push(...inside(path).slice(0, ENTRY_LIMIT));
    else files.push(path);
  }
  return files;
}

function isSource({ data }: Site, path: string): boolean {
  const name = nameOf(path).toLowerCase();
  return data.source.code.endings.some((ending) => name.endsWith(ending));
}

function checkoutAround(site: Site, directory: string): string | undefined {
  if (isWithin(site.settings.homeRoot, directory)) return undefined;
  return site.disk.stat(`${directory}/.git`) ? directory : checkoutAround(site, parentOf(directory));
}
