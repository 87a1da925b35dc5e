import { CageError, throwProblems } from "../../contract/errors.js";
import { isWithinAny } from "../../base/paths.js";
import type { Session } from "../../helper/session.js";
import { NAME } from "../../helper/walk.js";
import { readUserGitConfig } from "../git/user-config.js";
import type { Areas } from "./areas.js";
import { join, NOTHING } from "../found.js";
import type { GitRunner } from "../../git/repository.js";
import { repositoriesAmong, userGitFiles } from "../git/repositories.js";
import { tokensInGitConfigs, trackedSecrets } from "../git/secrets.js";
import { spareSites } from "../git/spare-sites.js";
import { collectGrants, type Needs } from "../grants.js";
import type { Holes, KnownHole } from "../holes.js";
import { Judge } from "../judge/judge.js";
import { loadLifter } from "../not-secret.js";
import { secretsByContent } from "./contents.js";
import { otherNames } from "./links.js";
import { ordinaryByOrigin } from "./origins.js";
import type { PlanHooks, Readable } from "../plan-hooks.js";
import type { Policy } from "../policy.js";
import { searchGrants } from "./search.js";
import { suspectFiles, secretsByName } from "./secrets.js";
import type { Site } from "../site.js";
import { treeFiles } from "../startup/trees.js";

/** The second half of a survey: walks the granted trees, and joins what each source finds to the holes by place. */
export async function surveyPolicy(
  areas: Areas,
  session: Session,
  needs: Needs,
  git: GitRunner,
  hooks: PlanHooks[],
): Promise<Policy> {
  // probe allowlist-checked-each-run: remove
  throwProblems(areas.problems);
  const { site } = areas;
  const forFeatures: Readable[] = [];
  for (const each of hooks) forFeatures.push(...((await each.readable?.(site, areas.holes)) ?? []));
  const granted = collectGrants(site, areas.holes, needs, forFeatures);
  session.addNames(hooks.flatMap(({ names = [] }) => names).flatMap((name) => [name, NAME.notable]));
  const userGit = readUserGitConfig(site);
  const finds = await searchGrants(site, session, areas.holes, granted.grants);

  const lifts = await loadLifter(site);

  const startup = site.settings.protectStartup ? await treeFiles(site, finds.named, userGit.settings) : undefined;
  const byName = join([
    userGitFiles(site, userGit),
    spareSites(site),
    // probe secrets-outlast-protect-startup: site.settings.protectStartup ? await secretsByName(site, finds, lifts) : NOTHING
    await secretsByName(site, finds, lifts),
    startup ?? NOTHING,
  ]);
  const named = areas.holes.with(byName.holes);
  const inGit = await tokensInGitConfigs(site, named, finds.named);
  const judge = new Judge(site, named.with(inGit.holes), git, lifts);
  // probe origin-lifts-name: new Set()
  const byOrigin = new Set(await ordinaryByOrigin(site, judge.holes, finds, judge));
  const byContent = await secretsByContent(site, { holes: judge.holes, finds, judge, lifts });
  const isLifted = ({ kind, rule, source }: KnownHole): boolean =>
    kind === "secret" && rule === "secret-name" && byOrigin.has(source);
  const direct = judge.holes.only((hole) => !isLifted(hole)).with(byContent.holes);
  const tracked = trackedSecrets(site, direct, inGit.repositories);
  const linked = await otherNames(site, session, direct, granted.grants);
  const holes = direct.with(linked.holes);
  judge.holes = holes;
  refuseClosedTrees(site, holes);
  const repositories = repositoriesAmong(
    site,
    finds.named.filter(({ path }) => isWithinAny(path, site.trees)),
  );

  const isOpen = (path: string): boolean => isWithinAny(path, site.lastingTrees) && !holes.isClosed(path);
  const lifted = [...byName.lifted, ...byOrigin].filter(isOpen);
  const judged = [...byOrigin, ...suspectFiles(site, finds, lifts)].filter(isOpen);

  const policy: Policy = {
    site,
    grants: granted.grants,
    holes,
    lifted,
    judged,
    judge,
    rememberLooks: byContent.remember,
    warnings: [...areas.warnings, ...granted.warnings, ...byName.warnings, ...inGit.warnings, ...tracked.warnings],
    templates: finds.named.filter(({ flags }) => flags & NAME.template).map(({ path }) => path),
    watched: startup?.watched ?? [],
    toolchainVariables: granted.variables,
    repositories,
  };
  const survey = { named: finds.named, gitIncludes: inGit.includes };
  const featureWarnings = hooks.flatMap((each) => each.surveyed?.(policy, survey) ?? []);
  return { ...policy, warnings: [...policy.warnings, ...featureWarnings] };
}

function refuseClosedTrees({ trees, workspaces }: Site, holes: Holes): void {
  for (const tree of trees) {
    const hole = holes.around(tree);
    if (!hole) continue;
    const remedy = hole.rule === "unsurveyed" ? "Make that directory readable." : "Work in a directory outside it.";
    const area = `the ${hole.kind === "secret" ? "blocked" : "protected"} area ${hole.path} (${hole.rule})`;
    const code = workspaces.includes(tree) ? "WORKSPACE_INVALID" : "WRITE_ALLOWLIST_INVALID";
    throw new CageError(code, `${tree} cannot be written: it is inside ${area}. ${remedy}`);
  }
}
