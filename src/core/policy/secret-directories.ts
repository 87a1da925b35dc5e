import { isWithin } from "../base/names.js";
import { childOf, nameOf, parentOf } from "../base/paths.js";
import type { Find } from "../helper/walk.js";
import { namesMeaning } from "./data.js";
import { NOTHING, pinCheckout, protectFound, type Found } from "./found.js";
import { ignoreFileNaming } from "./git/ignored.js";
import { trackedAmong } from "./git/tracked.js";
import { isSourceName, secretPartOf } from "./secret-names.js";
import type { Site } from "./site.js";

/** A larger directory called `secrets` is closed whole. */
const ENTRY_LIMIT = 5000;

/** The paths that are secret. `evidence` keeps in place what that answer rests on. */
export interface Secrets {
  paths: string[];
  evidence: Found;
}

/** What is secret of a directory with a secret's name. */
export function secretsInDirectory(site: Site, { path, flags, root }: Find): Secrets {
  const { disk } = site;
  const parent = parentOf(path);
  const isVirtualenv = (): boolean => disk.trace(`${path}/pyvenv.cfg`).stats !== undefined;
  const part = secretPartOf({ name: nameOf(path), flags, isAtTop: parent === root.path, isVirtualenv });
  if (part === "everything") return { paths: [path], evidence: NOTHING };
  if (part === "all-but-virtualenv") return { paths: additionsToVirtualenv(site, path), evidence: NOTHING };
  if (disk.stat(`${parent}/.git`)) {
    // probe secrets-marker-pinned: NOTHING
    const evidence = pinCheckout(site, parent);
    return { paths: [path], evidence };
  }
  // A toolchain's own modules are often called so.
  if (part === "nothing" || root.mode === "toolchain-names") return { paths: [], evidence: NOTHING };
  return secretsBesideSource(site, path);
}

function secretsBesideSource(site: Site, directory: string): Secrets {
  const files = filesBeneath(site, directory);
  const data = files?.filter((file) => !isSourceName(site.data, nameOf(file)));
  if (!data || data.length === files?.length) {
    // probe secrets-marker-pinned: { paths: [], evidence: NOTHING }
    return { paths: [directory], evidence: NOTHING };
  }
  const checkout = checkoutAround(site, parentOf(directory));
  const ignoreFile = checkout && ignoreFileNaming(site, checkout, directory);
  if (ignoreFile) {
    // probe ignore-file-kept: NOTHING
    const evidence = protectFound(site, ignoreFile, "ignores-secrets");
    return { paths: [directory], evidence };
  }
  const tracked = checkout ? trackedAmong(site, checkout, data) : [];
  // A run can add a source file, so one does not open the rest.
  // probe source-opens-no-data: []
  const untracked = data.filter((file) => !tracked.includes(file));
  return { paths: untracked, evidence: NOTHING };
}

// A run can add the file that marks a virtualenv, so that opens only what a virtualenv has.
// probe virtualenv-opens-no-more: []
function additionsToVirtualenv({ disk, data }: Site, path: string): string[] {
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

function checkoutAround(site: Site, directory: string): string | undefined {
  if (isWithin(site.settings.homeRoot, directory)) return undefined;
  return site.disk.stat(`${directory}/.git`) ? directory : checkoutAround(site, parentOf(directory));
}
