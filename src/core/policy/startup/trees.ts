import { isWithinAny } from "../../base/paths.js";
import { NAME, type Find } from "../../helper/walk.js";
import { join, protectFound, type Found } from "../found.js";
import type { GitSetting } from "../../git/config-tree.js";
import { gitStartupPaths, lockOf, repositoriesAmong, repositoryAt, type StartupPath } from "../git/repositories.js";
import { mapPaced } from "../../base/pace.js";
import type { Site } from "../site.js";
import { unreadWarning } from "../whole-text.js";
import { ListedFiles } from "./listed.js";
import { loadedFiles, type StartupFiles } from "./loaded.js";
import { packageTreeAround } from "../package-trees.js";

/** Protects what tools outside run or obey in the writable trees, and names those that stay writable. */
export async function treeFiles(
  site: Site,
  finds: Find[],
  global: GitSetting[],
): Promise<Found & { watched: string[] }> {
  const all = startupPathsIn(site, site.trees, finds, global);
  const paths = all.paths.filter(({ watched }) => !watched);
  const protect = ({ path, rule }: StartupPath): Found => protectFound(site, path, rule);
  // Whoever has a lock file open holds the protected file, once the lock is renamed over it.
  const files = paths.filter(({ path, locked }) => locked ?? isFileOutsidePackages(site, path));
  // probe locks-protected: []
  const locks = files.map(({ path, rule }) => ({ path: lockOf(site, path), rule }));
  const found = await mapPaced([...paths, ...locks], protect);
  const watched = all.paths.filter((each) => each.watched).map(({ path }) => path);
  return { ...join([...found, unreadWarning(all.unread, "what is sourced there")]), watched };
}

/**
 * The start-up files in these trees. At a tree's root the listed names count whether they exist or not. Deeper down only
 * those that exist do, so that `git clone` and `npm install` work.
 */
export function startupPathsIn(site: Site, trees: string[], finds: Find[], global: GitSetting[]): StartupFiles {
  const { disk } = site;
  const listed = new ListedFiles(site);
  const writable = [...trees, ...site.lastingTrees];
  const inside = finds.filter(({ path, flags }) => flags & NAME.notable && isWithinAny(path, writable));
  // What a tree looks like is the last run's doing, so every tree but the known git directory counts as a checkout.
  // probe every-tree-a-checkout: trees.filter((tree) => !site.disk.stat(`${tree}/HEAD`))
  const roots = trees.filter((tree) => !site.gitDirectories.includes(tree));
  // probe tool-files-protected: []
  const atRoots = roots.flatMap((root) => listed.atTop(root));
  // probe deeper-tool-files-protected: []
  const present = inside.flatMap(({ path }) => listed.presentAt(path));
  const notYetMade = roots.filter((root) => !disk.stat(`${root}/.git`)).map((root) => repositoryAt(site, root));
  const direct = [
    ...[...new Set([...atRoots, ...present])].map((path): StartupPath => ({ path, rule: "startup-file" })),
    ...[...repositoriesAmong(site, inside), ...notYetMade].flatMap((each) => gitStartupPaths(site, each, global)),
  ];
  const loaded = loadedFiles(site, direct);
  return { paths: [...direct, ...loaded.paths], unread: loaded.unread };
}

function isFileOutsidePackages(site: Site, path: string): boolean {
  const { real, stats } = site.disk.trace(path);
  return stats?.isFile() === true && (real === path || !packageTreeAround(site, real));
}
