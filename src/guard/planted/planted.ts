import { isWithinAny, outermost } from "../../core/base/paths.js";
import type { Warning } from "../../core/contract/errors.js";
import { CLOCK_LAG_MS } from "../../core/fs/clock.js";
import type { Session } from "../../core/helper/session.js";
import type { Find } from "../../core/helper/walk.js";
import { userIgnoreFile } from "../../core/policy/git/ignored.js";
import { readUserGitConfig } from "../../core/policy/git/user-config.js";
import { Holes } from "../../core/policy/holes.js";
import type { Findings as Planted } from "../../core/run/feature.js";
import type { StartedRun } from "../baseline/baseline.js";
import type { GitAfterRun } from "../history/after-run.js";
import { checkGit } from "./git.js";
import { checkIgnores } from "./git-ignores.js";
import { checkLinkedPackages } from "./linked-packages.js";
import { Findings, GuardedPaths, type Search } from "./search.js";
import { checkStartupFiles } from "./startup-files.js";

interface AfterRun {
  git: GitAfterRun;
  session: Session;
  /** Whether snapshots prove that the run left a file as it was. */
  isUnchanged?: ((path: string) => boolean) | undefined;
  knowsPast?: boolean;
}

const PLANTED_LIMIT = 100;
const GAPS_SHOWN = 3;
/** As deep as the survey follows links in a protected directory. */
const LINK_LEVELS = 64;

/** What the run left that a tool outside would run or obey later. Call after its last process has ended. */
export async function findPlanted(run: StartedRun, after: AfterRun): Promise<Planted> {
  const findings = new Findings();
  await findings.attempt(() => checkAll(beginSearch(run, after, findings)));
  const { reasons, gaps } = findings;
  if (reasons.size > PLANTED_LIMIT) gaps.add(`There are ${reasons.size} such paths.`);
  // A flood of start-up files, which are found last, must not crowd out the rest.
  const listed = [...reasons].slice(0, PLANTED_LIMIT);
  return {
    planted: listed.map(([path]) => path).sort(),
    ...(listed.length > 0 && { plantedReasons: Object.fromEntries(listed) }),
    warnings: [...findings.warnings, ...(gaps.size > 0 ? [incomplete([...gaps])] : [])],
  };
}

function beginSearch(
  run: StartedRun,
  { git, session, isUnchanged = () => false, knowsPast = true }: AfterRun,
  findings: Findings,
): Search {
  const { baseline } = run;
  const site = baseline.site.afresh();
  const trees = [...new Set([run.workspace, ...site.trees])];
  const holes = new Holes(baseline.holes.all.filter(({ path }) => isWithinAny(path, trees)));
  const guarded = new GuardedPaths(site, holes, baseline.lifted, session);
  const walk = async (paths: string[]): Promise<Find[]> => {
    const roots = paths.map((path) => ({ path, mode: "names" as const }));
    const finds = await session.walk(roots, { avoid: baseline.closedDirectories });
    const blind = finds.filter(({ type, path }) => type === "blind" && !holes.around(path));
    for (const { path } of blind) findings.gaps.add(`${path} cannot be searched.`);
    return finds;
  };
  const linksIn = async (paths: string[]): Promise<string[]> => {
    const finds = await session.walk(paths.map((path) => ({ path, mode: "links" as const, levels: LINK_LEVELS })));
    return finds.flatMap(({ type, path }) => (type === "link" ? path : []));
  };
  const sinceMs = run.startedAt.getTime() - CLOCK_LAG_MS;
  return { run, site, disk: site.disk, trees, git, guarded, sinceMs, isUnchanged, knowsPast, walk, linksIn, findings };
}

async function checkAll(search: Search): Promise<void> {
  const { run, site, disk, findings } = search;
  for (const [tree, inode] of run.baseline.treeInodes) {
    if (inode === undefined || disk.identity(tree) === inode) continue;
    // probe moved-tree-announced: remove
    findings.gaps.add(`${tree} was moved or removed during the run, so what the run left in it was not searched.`);
  }
  const finds = await search.walk(outermost(search.trees));
  const global = readUserGitConfig(site).settings;
  await findings.attempt(() => checkGit(search, finds));
  const ignoredEverywhere = (): string => disk.text(userIgnoreFile(site, global)) ?? "";
  for (const ignores of run.baseline.ignores)
    await findings.attempt(() => checkIgnores(search, ignores, ignoredEverywhere));
  // probe linked-packages-planted: remove
  await findings.attempt(() => checkLinkedPackages(search));
  await checkStartupFiles(search, finds, global);
}

function incomplete(gaps: string[]): Warning {
  const causes = gaps.slice(0, GAPS_SHOWN).join(" ");
  return {
    code: "PLANTED_INCOMPLETE",
    message: `\`planted\` may be incomplete. ${causes} Look the workspace over before you use it.`,
  };
}
