import type { Warning } from "../../core/contract/errors.js";
import { isWithinAny, outermost } from "../../core/base/paths.js";
import type { Report } from "../../core/contract/report.js";
import type { HelperBinary } from "../../core/helper/binary.js";
import type { Session } from "../../core/helper/session.js";
import { userIgnoreFile } from "../../core/policy/git/ignored.js";
import { readGlobalGitConfig } from "../../core/policy/git/repositories.js";
import { readGitSources, withoutPlainIncludes, type GitSource } from "../../core/policy/git/user-sources.js";
import { Holes } from "../../core/policy/holes.js";
import type { Policy } from "../../core/policy/policy.js";
import { Findings } from "./findings.js";
import { checkGit } from "./git-after.js";
import { rememberGit, type GitBefore } from "./git-before.js";
import { checkIgnores, rememberIgnores, type IgnoresBefore } from "./git-ignores.js";
import type { Walker } from "./git-skipped.js";
import { Guarded } from "./guarded.js";
import type { Scene } from "./scene.js";
import { checkStartupFiles } from "./startup-files.js";

const PLANTED_LIMIT = 100;
const GAPS_SHOWN = 3;
/** File times come from a clock that lags by up to a timer tick. */
const CLOCK_LAG_MS = 20;

/** The little of a survey that is needed after the run. The rest would burden the garbage collector for as long as that lasts. */
export interface Baseline extends Pick<Policy, "site" | "holes" | "lifted"> {
  closedDirectories: string[];
  /** The inode of each writable tree, since the search goes by path. */
  treeInodes: Map<string, string | undefined>;
  git: Map<string, GitBefore>;
  ignores: IgnoresBefore[];
  userGit: GitSource["items"];
}

/** The run whose leavings are looked at. */
export interface EndedRun {
  workspace: string;
  startedMs: number;
  session: Session;
  helper: HelperBinary;
  /** Whether snapshots prove that the run left a file as it was. */
  isUnchanged?: ((path: string) => boolean) | undefined;
}

export type Planted = Pick<Report, "planted" | "plantedReasons" | "warnings">;

/** Call before the command starts. */
export function baselineOf({ site, holes, lifted, repositories }: Policy): Baseline {
  const { disk } = site;
  const secrets = holes.all.flatMap(({ path, kind }) => (kind === "secret" && disk.stat(path) ? path : []));
  const git = rememberGit(disk, site.trees, repositories);
  return {
    site: site.afresh(),
    holes,
    lifted,
    closedDirectories: secrets.filter((path) => disk.stat(path)?.isDirectory()),
    treeInodes: new Map(site.trees.map((tree) => [tree, disk.identity(tree)])),
    git,
    userGit: site.settings.traits.runsTools ? withoutPlainIncludes(readGitSources(site)) : [],
    ignores: [...git.values()].flatMap(({ checkout, common }) =>
      checkout ? rememberIgnores(disk, checkout, common, secrets) : [],
    ),
  };
}

/** What the run left that a tool outside would run or obey later. Call after its last process has ended. */
export async function findPlanted(before: Baseline, run: EndedRun): Promise<Planted> {
  const findings = new Findings();
  await findings.attempt(() => search(before, run, findings));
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

async function search(before: Baseline, run: EndedRun, findings: Findings): Promise<void> {
  const site = before.site.afresh();
  const { disk, stateDir } = site;
  const { homeRoot, hostEnv } = site.settings;
  const trees = [...new Set([run.workspace, ...site.trees])];
  for (const [tree, inode] of before.treeInodes) {
    if (inode !== undefined && disk.identity(tree) !== inode)
      findings.gaps.add(`${tree} was moved or removed during the run, so what the run left in it was not searched.`);
  }
  const holes = new Holes(before.holes.all.filter(({ path }) => isWithinAny(path, trees)));
  const guarded = new Guarded(site, holes, before.lifted);
  const sinceMs = run.startedMs - CLOCK_LAG_MS;
  const { helper, isUnchanged = () => false } = run;
  const scene: Scene = { disk, trees, guarded, sinceMs, isUnchanged, stateDir, homeRoot, hostEnv, helper, findings };
  const walk: Walker = async (paths) => {
    const roots = paths.map((path) => ({ path, mode: "names" as const }));
    const finds = await run.session.walk(roots, { avoid: before.closedDirectories });
    const blind = finds.filter(({ type, path }) => type === "blind" && !holes.around(path));
    for (const { path } of blind) findings.gaps.add(`${path} cannot be searched.`);
    return finds;
  };

  const finds = await walk(outermost(trees));
  const global = readGlobalGitConfig(site).settings;
  await findings.attempt(async () => {
    const changes = await checkGit(scene, before.git, finds, walk);
    if (changes.every(({ changed }) => changed.length === 0)) return;
    const { unsignedWarnings } = await import("./git-unsigned.js");
    findings.warnings.push(...(await unsignedWarnings(scene, site, changes, before.userGit)));
  });
  const ignoredEverywhere = (): string => disk.text(userIgnoreFile(site, global)) ?? "";
  for (const ignores of before.ignores) await findings.attempt(() => checkIgnores(scene, ignores, ignoredEverywhere));
  checkStartupFiles(scene, site, finds, global);
}

function incomplete(gaps: string[]): Warning {
  const causes = gaps.slice(0, GAPS_SHOWN).join(" ");
  return {
    code: "PLANTED_INCOMPLETE",
    message: `\`planted\` may be incomplete. ${causes} Look the workspace over before you use it.`,
  };
}
