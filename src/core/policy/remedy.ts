import { constants } from "node:fs";
import { isWithin } from "../base/names.js";
import { childOf, isWithinAny, nameOf, parentOf } from "../base/paths.js";
import { literalGlob } from "../base/wildcards.js";
import type { Grant } from "../contract/plan.js";
import type { ExplainedDenial, Remedy } from "../contract/report.js";
import type { Network } from "../contract/settings.js";
import type { BrokerDenial } from "../helper/ending.js";
import { canBeReadEntry, whyNotAllowlisted } from "./allowlist.js";
import { namesMeaning, pathsOf } from "./data.js";
import { isGranted } from "./grants.js";
import type { Holes, KnownHole } from "./holes.js";
import type { Policy } from "./policy.js";
import { remedyWith } from "./remedy-text.js";
import { ruleNamed, type ComputedRule } from "./rules.js";
import { addressRemedy, hostRemedy, localPortRemedy, networkRemedy, socketRemedy } from "./service-remedies.js";
import type { Site } from "./site.js";
import { grantable, installationOf } from "./toolchains.js";
import { whyNotAdded } from "./workspace-faults.js";

/** What a remedy is worked out from. */
interface Refusal extends BrokerDenial {
  site: Site;
  grants: Grant[];
  holes: Holes;
  network: Network;
}

/** More would not be a remedy that anyone reads. */
const MOST_FLAGS = 16;
const HARMLESS: Remedy = { text: "Programs try this and do without it.", flags: [] };
const NO_NEW_REPOSITORY =
  "A new repository here would hide the one around it, or change the workspace of later runs. Run `git init` once outside the cage.";
const NO_ADDED_REPOSITORY =
  "A run cannot make a repository at the top of a further workspace. Run `git init` there once outside the cage.";
const CAME_LATER = "It lies beside a secret, and was made or replaced after the run began. The next run can use it.";
const TOP_OF_HOME =
  "No run can write at the top of your home. Use the run's own $HOME, or make a directory outside the cage and name it with --write.";

const TOOL_DIRECTORY = /^\/(?:\.config\/|\.cache\/|\.local\/[^/]+\/|\.(?!(?:config|cache|local)\/))[^/]+(?=\/)/;

const COMPUTED: Record<ComputedRule, (refusal: Refusal) => Remedy> = {
  "host-not-allowed": hostRemedy,
  "private-address": addressRemedy,
  "local-service": localPortRemedy,
  "unix-socket": socketRemedy,
  network: networkRemedy,
  "not-readable": readRemedy,
  "not-writable": writeRemedy,
  "not-own-tmp": tmpRemedy,
  "no-debug": () => remedyWith("Debuggers, strace and leak checkers need to trace the run's processes.", ["--debug"]),
};

/** Gives each denial its remedy. A flag is offered only if it lifts that refusal. */
export function explainDenials(
  denials: BrokerDenial[],
  { site: planned, holes, grants }: Pick<Policy, "site" | "holes" | "grants">,
  network: Network,
): ExplainedDenial[] {
  if (denials.length === 0) return [];
  const site = planned.afresh();
  return denials.map((denial) => {
    const { operation, target, rule, count, harmless } = denial;
    const remedy = harmless ? HARMLESS : remedyFor({ ...denial, site, holes, grants, network });
    return { operation, target, rule, count, remedy, ...(harmless && { harmless }) };
  });
}

function remedyFor(refusal: Refusal): Remedy {
  const rule = ruleNamed(refusal.rule);
  if (!rule || "searched" in rule) return remedyWith("`runcage explain` says which rule decides on a path.");
  if ("computed" in rule) return COMPUTED[refusal.rule as ComputedRule](refusal);
  return "remedy" in rule ? remedyWith(rule.remedy) : holeRemedy(refusal);
}

function holeRemedy(refusal: Refusal): Remedy {
  const { site, target, operation } = refusal;
  const blocking = holesInTheWay(refusal);
  const lifts = blocking.map((hole) => flagsThatLift(hole));
  const flags = [...new Map(lifts.map((lift) => [lift.join("\0"), lift])).values()].flat();
  // Taking a hole away helps only where a grant lies beneath it.
  const granted = operation === "read" || isWithinAny(target, site.lastingTrees);
  const works = granted && lifts.every((lift) => lift.length > 0) && flags.length <= MOST_FLAGS;
  const isNewRepository =
    operation === "create" && target === `${site.roots.workspace}/.git` && blocking[0]?.rule === "git-config";
  const isInAdded = operation === "create" && site.roots.added?.some(({ path }) => target === `${path}/.git`);
  if (isInAdded && !site.disk.stat(target)) return remedyWith(NO_ADDED_REPOSITORY);
  const text = isNewRepository ? NO_NEW_REPOSITORY : holeSentence(blocking[0] as KnownHole, target);
  return remedyWith(text, works ? flags : [], "Or allow it with");
}

/** The best one to name comes first: one that exists, lies around the target, and is lifted by no flag. */
function holesInTheWay(refusal: Refusal): KnownHole[] {
  const { site, holes, target, operation, rule } = refusal;
  const reading = operation === "read" || operation === "execute";
  const around = holes.allAround(target).filter(({ kind }) => !reading || kind === "secret");
  const all = [...around, ...(reading ? [] : holes.allBeneath(target))];
  if (rule === "secret-name" && !all.some((hole) => hole.rule === rule)) all.push(unplannedSecret(refusal));
  if (all.length === 0) return [{ path: target, source: target, kind: "protected", rule } as KnownHole];
  const rank = (hole: KnownHole): number =>
    (site.disk.stat(hole.path) ? 0 : 4) + (around.includes(hole) ? 0 : 2) + (flagsThatLift(hole).length > 0 ? 1 : 0);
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

function flagsThatLift(hole: KnownHole): string[] {
  const rule = ruleNamed(hole.rule);
  return (rule && "lift" in rule && rule.lift?.(hole)) || [];
}

function holeSentence(hole: KnownHole, target: string): string {
  const rule = ruleNamed(hole.rule);
  if (!rule || !("because" in rule)) return `It is protected because of ${hole.source}.`;
  if (hole.source === target) return `It ${rule.because}. ${rule.advice}`;
  const relation = isWithinAny(target, [hole.path]) ? "belongs to" : "is on the way to";
  return `It ${relation} ${hole.source}, which ${rule.because}. ${rule.advice}`;
}

function readRemedy(refusal: Refusal): Remedy {
  const { site, grants, target } = refusal;
  if (isGranted(grants, target) && !isWithin(target, "/proc")) return remedyWith(CAME_LATER);
  if (isWithin(site.settings.homeRoot, target))
    return remedyWith(
      "A run cannot list your home, or what lies above it. Name the directories that it needs with --read.",
    );
  return remedyWith("It is outside what may be read.", readFlags(refusal));
}

function tmpRemedy(refusal: Refusal): Remedy {
  const reading = refusal.operation === "read" || refusal.operation === "execute";
  const flags = reading ? readFlags(refusal) : writeFlags(refusal, "--add-dir");
  const isThere = refusal.site.disk.stat(refusal.target) !== undefined;
  const advice = isThere ? "Use $TMPDIR, or remove it outside the cage if it is only a leftover." : "Use $TMPDIR.";
  return remedyWith(`In /tmp and /dev/shm a run reaches only what it made. ${advice}`, flags);
}

/** Offers `--write` where the allowlist takes the directory, and otherwise `--add-dir`. */
function writeRemedy(refusal: Refusal): Remedy {
  const { site, holes, target } = refusal;
  const cause = "It is outside what may be written";
  if (!site.settings.traits.runsTools)
    return remedyWith("The text profile writes only to its workspace. Use --profile tools.");
  // Only an agent's read-only mode takes a whole tree away.
  if (isWithinAny(target, site.lastingTrees))
    return remedyWith("Codex is set to read-only. To let it write, start it with --sandbox workspace-write.");
  const directory = directoryToAllow(refusal);
  if (directory === site.settings.homeRoot) return remedyWith(`${cause}. ${TOP_OF_HOME}`);
  const fault = whyNotAllowlisted(site, holes, directory);
  if (fault && site.settings.traits.usersWorkspace) {
    const addedFault = whyNotAdded(site, holes, directory);
    if (addedFault) return remedyWith(`${cause}, and --add-dir cannot take ${directory}, which ${addedFault}`);
  } else if (fault) return remedyWith(`${cause}, and --write cannot take ${directory}, which ${fault}`);
  const flag = fault ? "--add-dir" : "--write";
  if (refusal.secretName || wouldBeHole(site, directory, target))
    return remedyWith(`${cause}, and ${flag} would not help, since it would still be closed or protected.`);
  return remedyWith(`${cause}.`, writeFlags(refusal, flag));
}

/** Empty unless that flag takes the target's directory, and the target could then be written. */
function writeFlags(refusal: Refusal, flag: "--write" | "--add-dir"): string[] {
  const { site, holes, target, operation, secretName } = refusal;
  const directory = directoryToAllow(refusal);
  if (flag === "--add-dir" && (!site.settings.traits.usersWorkspace || whyNotAdded(site, holes, directory))) return [];
  if (secretName || wouldBeHole(site, directory, target)) return [];
  const written = site.disk.stat(target) && operation === "write" ? target : directory;
  return site.disk.allows(written, constants.W_OK) ? [flag, directory] : [];
}

function readFlags({ site, holes, target, secretName }: Refusal): string[] {
  const { disk } = site;
  const usable = disk.stat(target) && canBeReadEntry(disk, target) && disk.allows(target, constants.R_OK);
  if (!usable || holes.isClosed(target)) return [];
  return ["--read", toolDirectory(site, target), ...(secretName ? ["--not-secret", literalGlob(target)] : [])];
}

/** A tool reads many files in its own directory in the home, or in its installation, so that is offered in place of each. */
function toolDirectory(site: Site, target: string): string {
  const { homeRoot } = site.settings;
  const inHome = isWithin(target, homeRoot) ? target.slice(homeRoot.length) : "";
  const directory = TOOL_DIRECTORY.exec(inHome)?.[0];
  if (directory) return homeRoot + directory;
  const programs = parentOf(target);
  const prefix = parentOf(programs);
  const isInstalled = nameOf(programs) === "bin" && installationOf(site, programs).length > 0;
  return isInstalled && prefix !== `${homeRoot}/.local` && grantable(site, prefix) ? prefix : target;
}

function directoryToAllow({ site: { disk }, operation, target }: Refusal): string {
  const isItself = operation === "metadata" && disk.stat(target)?.isDirectory();
  let directory = isItself ? target : parentOf(target);
  while (directory !== "/" && !disk.stat(directory)?.isDirectory()) directory = parentOf(directory);
  // git's directory is hidden, and goes with its checkout.
  return directory.replace(/\/\.git(\/.*)?$/, "");
}

// The survey would have to walk the directory to be sure, so this errs towards offering nothing.
function wouldBeHole({ data }: Site, directory: string, target: string): boolean {
  const inGit = [...pathsOf(data.startup.git), "config.lock", "hooks"].map((name) => `.git/${name}`);
  const reserved = [...pathsOf([...data.startup.tree, ...data.startup.instructions]), ...inGit];
  const paths = reserved.map((path) => childOf(directory, path).toLowerCase());
  const path = target.toLowerCase();
  const names = path.slice(directory.length).split("/");
  return (
    isWithinAny(path, paths) ||
    (target !== directory && paths.some((each) => isWithin(each, path))) ||
    namesMeaning(data, "secretDirectory").some((name) => names.includes(name))
  );
}
