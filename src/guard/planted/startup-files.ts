import { isWithin } from "../../core/base/names.js";
import { isWithinAny } from "../../core/base/paths.js";
import type { Find } from "../../core/helper/walk.js";
import type { GitSetting } from "../../core/git/config-tree.js";
import type { RuleName } from "../../core/policy/rules.js";
import { packageTreeAround } from "../../core/policy/package-trees.js";
import { startupPathsIn } from "../../core/policy/startup/trees.js";
import { isAsRemembered } from "../baseline/watched.js";
import type { Search } from "./search.js";

const REASONS: Partial<Record<RuleName, string>> = {
  "git-config": "holds a repository's config, or says where that is: git runs the programs that a config names",
  "git-hooks": "a hook, which git would run",
  "git-program": "a program that git's config names, so git would run it",
};
const START_UP = "a start-up file, which a shell, an editor or an agent would run or obey";

/** Lists the start-up files that were no holes: the run was free to make them. */
export async function checkStartupFiles(search: Search, finds: Find[], global: GitSetting[]): Promise<void> {
  const { site, disk, trees, guarded, findings, sinceMs } = search;
  const suspects = new Map<string, string>();
  for (const { path, rule, watched, loadedBy } of startupPathsIn(site, trees, finds, global).paths) {
    const reason = loadedBy ? `${loadedBy} sources or runs it` : (REASONS[rule] ?? START_UP);
    const { real, stats, links } = disk.trace(path);
    const isOpenDirectory = stats?.isDirectory() && !guarded.holeAround(real);
    const files = isOpenDirectory ? disk.list(real).map((name) => `${real}/${name}`) : [real];
    // What would have been protected had it been there is new. Of the rest, only the ctime tells.
    const inCheckout = site.roots.checkout !== undefined && isWithin(path, site.roots.checkout.path);
    const isNewAnyway = site.settings.protectStartup && !watched && !inCheckout;
    // A package behind such a link was no hole, though it may have been there.
    const isBehindProtectedLink = links.some((link) => guarded.holeAround(link.path));
    for (const each of [...links.map((link) => link.path), ...files.filter((file) => !file.endsWith(".sample"))]) {
      const ctimeMs = isWithinAny(each, trees) && !guarded.holeAround(each) ? disk.stat(each)?.ctimeMs : undefined;
      if (ctimeMs === undefined) continue;
      // probe git-programs-watched: false
      const isTouched = ctimeMs >= sinceMs;
      const isNew = isNewAnyway && !(isBehindProtectedLink && packageTreeAround(site, each));
      const isChanged =
        isTouched && !search.isUnchanged(each) && !isAsRemembered(disk, search.run.baseline.watched, each);
      if (!suspects.has(each) && (isNew || isChanged)) suspects.set(each, reason);
    }
  }
  for (const path of findings.harmless) if (suspects.get(path) === REASONS["git-config"]) suspects.delete(path);
  if (suspects.size === 0) return;
  const { NewWorktrees } = await import("./new-worktrees.js");
  const worktrees = new NewWorktrees(search);
  for (const [path, reason] of suspects) {
    if (!(await findings.attempt(() => worktrees.explains(path)))) findings.add(path, reason);
  }
}
