import type { Plan } from "../contract/plan.js";
import type { Session } from "../helper/session.js";
import { readGlobalGitConfig } from "../policy/git/repositories.js";
import { isWithinAny, outermost } from "../base/paths.js";
import { startupPathsIn } from "../policy/startup/trees.js";
import { Holes } from "../policy/holes.js";
import type { Policy } from "../policy/policy.js";

const PLANTED_LIMIT = 100;
/** File times come from a clock that lags by up to a timer tick. */
const CLOCK_LAG_MS = 20;

/** The little of a survey that is needed after the run. The rest would burden the garbage collector for as long as that lasts. */
export interface Baseline extends Pick<Policy, "site" | "holes"> {
  closedDirectories: string[];
}

export function baselineOf({ site, holes }: Policy): Baseline {
  const closed = holes.all.filter(({ path, kind }) => kind === "secret" && site.disk.stat(path)?.isDirectory());
  return { site: site.afresh(), holes, closedDirectories: closed.map(({ path }) => path) };
}

/** The files that a tool outside would run later, and that the run was free to make. Call after its last process has ended. */
export async function findPlanted(
  before: Baseline,
  session: Session,
  plan: Plan,
  startedMs: number,
): Promise<{ planted: string[]; whole: boolean }> {
  const site = before.site.afresh();
  const { disk, settings } = site;
  const trees = [...new Set([plan.workspace, ...site.trees])];
  const holes = new Holes(before.holes.all.filter(({ path }) => isWithinAny(path, trees)));
  const finds = await session.walk(
    outermost(trees).map((path) => ({ path, mode: "names" })),
    { avoid: before.closedDirectories },
  );
  const isNew = (path: string): boolean => {
    const stats = isWithinAny(path, trees) && !holes.around(path) ? disk.stat(path) : undefined;
    return !!stats && (settings.protectStartup || stats.ctimeMs >= startedMs - CLOCK_LAG_MS);
  };
  const candidates = startupPathsIn(site, trees, finds, readGlobalGitConfig(site).settings).flatMap(({ path }) => {
    const { real, stats, links } = disk.trace(path);
    const files =
      stats?.isDirectory() && !holes.around(real) ? disk.list(real).map((name) => `${real}/${name}`) : [real];
    return [...links.map((link) => link.path), ...files.filter((file) => !file.endsWith(".sample"))];
  });
  const planted = [...new Set(candidates)].filter(isNew).sort();
  const hidden = finds.some(({ type, path }) => type === "blind" && !holes.around(path));
  return { planted: planted.slice(0, PLANTED_LIMIT), whole: planted.length <= PLANTED_LIMIT && !hidden };
}
