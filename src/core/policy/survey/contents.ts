// The secrets that only their content gives away. Reading every file would make a start slow, so the walk names a
// bounded number of small files, and of those only the new and the changed ones are read.
import { constants } from "node:fs";
import { sha256 } from "../../base/digest.js";
import { encodeName } from "../../base/names.js";
import { isWithinAny } from "../../base/paths.js";
import { NAME, type Find, type SmallFile } from "../../helper/walk.js";
import { allPatterns } from "../../secrets/patterns.js";
import { LOOKS, type Looks } from "../../state/kinds.js";
import { Records } from "../../state/records.js";
import { holeFoundAt, join, type Found } from "../found.js";
import { unchangedInIndex } from "../git/tracked.js";
import type { Holes } from "../holes.js";
import { LARGEST_LOOKED_AT, SETTLED_MS, type Judge } from "../judge/judge.js";
import type { Lifter } from "../not-secret.js";
import type { Site } from "../site.js";
import type { Finds } from "./search.js";

/** What one start reads at most. The next start goes on with the rest. */
const MOST_BYTES = 4 << 20;
const MOST_FILES = 2000;
const MOST_REMEMBERED = 12_000;
const MOST_LINKS = 500;

interface Known {
  holes: Holes;
  finds: Finds;
  judge: Judge;
  lifts: Lifter;
}

export interface FoundByContent extends Found {
  /** Stores what was learnt, for the next start. A mere plan changes nothing on disk, so only a run calls it. */
  remember: () => void;
}

export async function secretsByContent(site: Site, { holes, finds, judge, lifts }: Known): Promise<FoundByContent> {
  const records = new Records(site.stateDir, LOOKS);
  const key = keyOf(site);
  const stored = ifPossible(() => records.read(key));
  const patterns = sha256(allPatterns());
  const clean = new Set(stored?.patterns === patterns ? stored.clean : []);
  const isListed = (path: string): boolean => lifts(path, finds.roots);
  const isOpen = ({ path }: { path: string }): boolean => !holes.isClosed(path) && !isListed(path);

  // A run can crowd a file out of the walk's list, so one that was a secret is looked at whatever the walk says.
  // probe found-secret-remembered: []
  const earlier = (stored?.secrets ?? []).filter((path) => site.disk.stat(path)?.isFile());
  const always = [...earlier, ...finds.grantedFiles, ...linkedSettings(site, finds.named)];
  const fresh = finds.small.filter(({ stamp }) => !clean.has(stamp)).filter(isOpen);
  const unchanged = asGitHasThem(site, fresh);
  const chosen = withinBudget(fresh.filter((file) => !unchanged.has(file)));
  const isInReach = (path: string): boolean => isWithinAny(path, finds.roots);
  const paths = new Set([...always.filter(isInReach), ...chosen.map(({ path }) => path)]);
  const subjects = [...paths].map((path) => ({ path, flags: 0 })).filter(isOpen);

  const verdicts = await judge.verdicts(subjects);
  // One that has gone, or that the user cannot read either, needs no hole.
  const secrets = subjects.filter(
    ({ path }, at) => verdicts[at]?.kind !== "ordinary" && site.disk.allows(path, constants.R_OK),
  );
  const secretPaths = new Set(secrets.map(({ path }) => path));
  const isSettled = ({ changedMs }: SmallFile): boolean => changedMs < finds.startMs - SETTLED_MS;
  const learnt = [...unchanged, ...chosen].filter((file) => !secretPaths.has(file.path) && isSettled(file));
  const looks: Looks = {
    patterns,
    clean: [...clean, ...learnt.map(({ stamp }) => stamp)].slice(-MOST_REMEMBERED),
    secrets: [...new Set([...secretPaths, ...earlier.filter((path) => !subjects.some((each) => each.path === path))])],
  };
  const hasNews = learnt.length > 0 || looks.secrets.join("\0") !== (stored?.secrets ?? []).join("\0");
  return {
    ...join(secrets.map(({ path }) => holeFoundAt(site, { path, kind: "secret", rule: "secret-content" }))),
    remember() {
      if (hasNews) ifPossible(() => records.write(key, looks));
    },
  };
}

/** What is ordinary in a project may be a secret to another profile, so each has a record of its own. */
function keyOf({ roots, settings }: Site): string {
  const name = encodeName(`${settings.profile}\0${roots.workspace ?? ""}`);
  return sha256(name).slice(0, 32);
}

/** The walk follows no link, and a dotfile is often one. */
function linkedSettings({ disk }: Site, named: Find[]): string[] {
  const links = named.filter(({ type, flags }) => type === "link" && flags & NAME.settings).slice(0, MOST_LINKS);
  const targets = links.map(({ path }) => disk.trace(path));
  return targets.flatMap(({ real, stats }) => (stats?.isFile() && stats.size <= LARGEST_LOOKED_AT ? real : []));
}

/**
 * Most files of a project are as git has them, and need not be read. A run can forge the index, though not for a file
 * that is yet to be written. So the index is believed of no settings file, where a run could expect a token.
 */
function asGitHasThem(site: Site, files: SmallFile[]): Set<SmallFile> {
  // probe index-not-believed-of-settings: files
  const others = files.filter(({ isSettings }) => !isSettings);
  return new Set(site.workspaces.flatMap((workspace) => unchangedInIndex(site, workspace, others)));
}

/** Settings come first, and then what lies nearer to the top. */
function withinBudget(files: SmallFile[]): SmallFile[] {
  const ranked = files.toSorted((one, other) => +other.isSettings - +one.isSettings || one.depth - other.depth);
  const chosen: SmallFile[] = [];
  let bytes = 0;
  for (const file of ranked.slice(0, MOST_FILES)) {
    bytes += file.size;
    if (bytes > MOST_BYTES) break;
    chosen.push(file);
  }
  return chosen;
}

/** A state directory that fails stops the run at its audit log, with a clearer message. */
function ifPossible<Value>(work: () => Value): Value | undefined {
  try {
    return work();
  } catch {
    return undefined;
  }
}
