import { isWithinAny, nameOf, parentOf } from "../base/paths.js";
import type { ExplainedDenial, Remedy } from "../contract/report.js";
import type { Network } from "../contract/settings.js";
import type { BrokerDenial } from "../helper/ending.js";
import { namesMeaning } from "./data.js";
import type { KnownHole } from "./holes.js";
import type { Policy } from "./policy.js";
import { remedyWith, type Refusal } from "./remedies/refusal.js";
import { ruleNamed } from "./rules.js";

/** More would not be a remedy that anyone reads. */
const MOST_FLAGS = 16;
const HARMLESS: Remedy = { text: "Programs try this and do without it.", flags: [] };
const NO_NEW_REPOSITORY =
  "A new repository here would change the workspace of later runs, as there is a subdirectory or a repository around it. Run `git init` once outside the cage.";

/** Gives each denial its remedy. A flag is offered only if it lifts that refusal. */
export function explainDenials(
  denials: BrokerDenial[],
  policy: Pick<Policy, "site" | "holes">,
  network: Network,
): ExplainedDenial[] {
  if (denials.length === 0) return [];
  const site = policy.site.afresh();
  return denials.map((denial) => {
    const { operation, target, rule, count, harmless } = denial;
    const remedy = harmless ? HARMLESS : remedyFor({ ...denial, site, holes: policy.holes, network });
    return { operation, target, rule, count, remedy, ...(harmless && { harmless }) };
  });
}

function remedyFor(refusal: Refusal): Remedy {
  const rule = ruleNamed(refusal.rule);
  if (!rule || "searched" in rule) return remedyWith("`runcage explain` says which rule decides on a path.");
  if (!("remedy" in rule)) return holeRemedy(refusal);
  return typeof rule.remedy === "string" ? remedyWith(rule.remedy) : rule.remedy(refusal);
}

function holeRemedy(refusal: Refusal): Remedy {
  const { site, target, operation } = refusal;
  const blocking = holesInTheWay(refusal);
  const lifts = blocking.map((hole) => liftOf(hole));
  const flags = [...new Map(lifts.map((lift) => [lift.join("\0"), lift])).values()].flat();
  // Taking a hole away helps only where a grant lies beneath it.
  const granted = operation === "read" || isWithinAny(target, site.lastingTrees);
  const works = granted && lifts.every((lift) => lift.length > 0) && flags.length <= MOST_FLAGS;
  const isNewRepository =
    operation === "create" && target === `${site.roots.workspace}/.git` && blocking[0]?.rule === "git-config";
  const text = isNewRepository ? NO_NEW_REPOSITORY : describe(blocking[0] as KnownHole, target);
  return remedyWith(text, works ? flags : [], "Or allow it with");
}

/** The one to name is first: it exists, and no flag lifts it. */
function holesInTheWay(refusal: Refusal): KnownHole[] {
  const { site, holes, target, operation, rule } = refusal;
  const reading = operation === "read" || operation === "execute";
  const around = holes.allAround(target).filter(({ kind }) => !reading || kind === "secret");
  const all = [...around, ...(reading ? [] : holes.allBeneath(target))];
  if (rule === "secret-name" && !all.some((hole) => hole.rule === rule)) all.push(unplannedSecret(refusal));
  if (all.length === 0) return [{ path: target, source: target, kind: "protected", rule } as KnownHole];
  const rank = (hole: KnownHole): number =>
    (site.disk.stat(hole.path) ? 0 : 4) + (around.includes(hole) ? 0 : 2) + (liftOf(hole).length > 0 ? 1 : 0);
  return all
    .map((hole) => ({ hole, rank: rank(hole) }))
    .sort((a, b) => a.rank - b.rank)
    .map(({ hole }) => hole);
}

/** The broker also closes names that appear during the run: the target's own, or a directory's above it. */
function unplannedSecret({ site, target, secretName }: Refusal): KnownHole {
  const directories = namesMeaning(site.data, "secretDirectory");
  let source = target;
  while (!secretName && source !== "/" && !directories.includes(nameOf(source).toLowerCase()))
    source = parentOf(source);
  if (source === "/") source = target;
  return { path: source, source, kind: "secret", rule: "secret-name" };
}

function liftOf(hole: KnownHole): string[] {
  const rule = ruleNamed(hole.rule);
  return (rule && "lift" in rule && rule.lift?.(hole)) || [];
}

function describe(hole: KnownHole, target: string): string {
  const rule = ruleNamed(hole.rule);
  if (!rule || !("because" in rule)) return `It is held by ${hole.source}.`;
  if (hole.source === target) return `It ${rule.because}. ${rule.advice}`;
  const relation = isWithinAny(target, [hole.path]) ? "belongs to" : "is on the way to";
  return `It ${relation} ${hole.source}, which ${rule.because}. ${rule.advice}`;
}
