import { constants } from "node:fs";
import { isWithin } from "../../base/names.js";
import { childOf, isWithinAny, parentOf } from "../../base/paths.js";
import type { Remedy } from "../../contract/report.js";
import { whyNotAllowlisted } from "../allowlist.js";
import { canBeReadEntry } from "../areas.js";
import { namesMeaning, pathsOf } from "../data.js";
import { literalGlob } from "../not-secret.js";
import type { Site } from "../site.js";
import { remedyWith, type Refusal } from "./refusal.js";

const TOP_OF_HOME =
  "No run can write at the top of your home. Use the run's own $HOME, or make a directory outside the cage and name it with --write.";

export function readRemedy(refusal: Refusal): Remedy {
  return remedyWith("It is outside what may be read.", readFlags(refusal));
}

export function tmpRemedy(refusal: Refusal): Remedy {
  const reading = refusal.operation === "read" || refusal.operation === "execute";
  return remedyWith(
    "In /tmp and /dev/shm a run reaches only what it made. Use $TMPDIR.",
    reading ? readFlags(refusal) : [],
  );
}

/** Offers `--write` only where the allowlist takes the directory, and the target would be no hole in it. */
export function writeRemedy(refusal: Refusal): Remedy {
  const { site, holes, target } = refusal;
  const cause = "It is outside what may be written";
  if (!site.settings.traits.runsTools)
    return remedyWith("The text profile writes only to its workspace. Use --profile tools.");
  const directory = directoryToAllow(refusal);
  if (directory === site.settings.homeRoot) return remedyWith(`${cause}. ${TOP_OF_HOME}`);
  const fault = whyNotAllowlisted(site, holes, directory);
  if (fault) return remedyWith(`${cause}, and --write cannot take ${directory}, which ${fault}`);
  if (refusal.secretName || wouldBeHole(site, directory, target))
    return remedyWith(`${cause}, and under --write it would be closed or protected.`);
  const allowed = site.disk.allows(
    site.disk.stat(target) && refusal.operation === "write" ? target : directory,
    constants.W_OK,
  );
  return remedyWith(`${cause}.`, allowed ? ["--write", directory] : []);
}

function readFlags({ site: { disk }, holes, target, secretName }: Refusal): string[] {
  const usable = disk.stat(target) && canBeReadEntry(disk, target) && disk.allows(target, constants.R_OK);
  if (!usable || holes.isClosed(target)) return [];
  return ["--read", target, ...(secretName ? ["--not-secret", literalGlob(target)] : [])];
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
