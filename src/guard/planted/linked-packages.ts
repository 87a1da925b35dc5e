// A link in a protected place may lead into a package, which stays writable so that it can be installed.
import { isWithinAny, outermost } from "../../core/base/paths.js";
import { isStartupRule } from "../../core/policy/rules.js";
import { packageTreeAround } from "../../core/policy/package-trees.js";
import { wasPutThere } from "./git-skipped.js";
import type { Search } from "./search.js";

const MOST_PATHS = 10_000;

/** Lists what the run changed at the end of such a link, or on the way there. */
export async function checkLinkedPackages(search: Search): Promise<void> {
  const { disk, trees } = search;
  const holes = search.run.baseline.holes.all.filter(({ kind, rule }) => kind === "protected" && isStartupRule(rule));
  const places = [...new Set(holes.map(({ path }) => path))].filter((path) => isWithinAny(path, trees));
  const directories = outermost(places.filter((path) => disk.stat(path)?.isDirectory()));
  const links = places.filter((path) => disk.stat(path)?.isSymbolicLink());
  for (const link of new Set([...links, ...(await search.linksIn(directories))])) checkTarget(search, link);
}

function checkTarget(search: Search, link: string): void {
  const { site, disk, guarded, findings } = search;
  const reason = `the protected link ${link} leads here, so a tool outside would run or obey it`;
  const pending = new Set([link]);
  for (const path of pending) {
    if (pending.size > MOST_PATHS) throw new Error(`${link} leads to too many files to search.`);
    const { real, stats, links } = disk.trace(path);
    if (!stats) continue;
    const isOpen = (each: string): boolean => packageTreeAround(site, each) !== undefined && !guarded.holeAround(each);
    const steps = [...links.map((each) => each.path), ...(stats.isDirectory() ? [] : [real])];
    for (const step of steps.filter(isOpen)) {
      const isChanged = wasPutThere(search, step, packageTreeAround(site, step) ?? step);
      if (isChanged && !search.isUnchanged(step)) findings.add(step, reason);
    }
    if (stats.isDirectory() && isOpen(real)) for (const name of disk.list(real)) pending.add(`${real}/${name}`);
  }
}
