import { holeAt, join, type Found } from "../found.js";
import type { Site } from "../site.js";

/** Where spare inodes lie if `stateDir` is on another mount. */
export function spareSitesInGit({ trees, gitDirectories, disk }: Site): string[] {
  return trees
    .map((tree) => (gitDirectories.includes(tree) ? tree : `${tree}/.git`))
    .filter((path) => disk.stat(path)?.isDirectory())
    .map((path) => `${path}/runcage-spares`);
}

export function spareSites(site: Site): Found {
  return join(spareSitesInGit(site).map((path) => holeAt(path, "protected", "runcage")));
}
