// Which commits are a run's: the one pass over a repository's history, after the run's last process has ended.
import type { GitBefore } from "../baseline/baseline.js";
import { contentOf, namesCommits, TODO_FILE, type GitState } from "../baseline/git-state.js";
import type { RunsWork } from "../stored/history.js";
import type { RefsBeforeRun } from "../stored/kinds.js";
import { Ancestry, idsIn, type CheckedObjects } from "./objects.js";

/** A repository's own git directory, or that of one of its linked worktrees. */
export interface Directory {
  /** Undefined if the run made it. */
  before: GitBefore | undefined;
  after: GitState;
}

export interface RunCommits {
  /** Those that this run made or fetched, but for what a forge has vouched for. */
  own: string[];
  /** Those to which it moved a ref, a stash or unfinished work, whether they are new or not. */
  moved: string[];
  /** The commits that are not its own, and that it moved a ref to or built on. */
  bases: string[];
  /** All that are new since the last time when no run was at work, and that no forge has vouched for. */
  all: string[];
  /** Named since then, but missing or forged. A later run could supply one, with any history behind it. */
  unverified: string[];
}

interface Since {
  /** The refs at the last time when no run was at work. */
  refs: RefsBeforeRun;
  /** Whether that was the start of this run. If not, a file that this run left alone may name new commits too. */
  isThisRun: boolean;
}

/** A todo may name a commit in any way that git understands. */
const PICKED = /^[ \t]*(?:p|pick|revert|r|reword|e|edit|s|squash|f|fixup|t|reset|m|merge)[ \t]+([^#\n]*)/gm;

/** Starts no git if nothing names a commit that it did not name before. */
export async function findRunCommits(
  objects: CheckedObjects,
  directories: Directory[],
  since: Since,
  known: RunsWork,
): Promise<RunCommits> {
  const movedIds = await newlyNamed(objects, directories);
  const atStart = movedIds.length > 0 ? directories.flatMap(namedAtStart) : [];
  const old = new Set(since.isThisRun ? atStart : idsIn(since.refs.named));
  // The logs of branches lead to what a run left behind, and the record that had those commits is lost.
  const isWanted = (name: string): boolean =>
    namesCommits(name) || (known.damaged.length > 0 && /^\/?logs\//.test(name));
  const byOthers = since.isThisRun ? [] : directories.flatMap(({ after }) => idsInFiles(after, isWanted));
  const tips = [...new Set([...movedIds, ...byOthers])].filter((id) => !old.has(id));

  const revisions = [...tips, ...known.forgeTips, ...[...old].map((id) => `^${id}`)];
  const graph = tips.length > 0 ? await objects.graph(revisions) : new Map<string, string[]>();
  const loaded = await objects.load([...graph.keys(), ...movedIds.map(peeled)]);
  const checkedParents = (id: string): string[] => objects.commit(id)?.parents ?? [];
  // probe forge-commits-are-the-users: new Set()
  const vouched = reachable(known.forgeTips, checkedParents);
  const fresh = [...graph.keys()].filter((id) => !vouched.has(id));

  // git says that these are old, and a forged object can make it say so.
  const isChecked = (id: string): boolean => old.has(id) || vouched.has(id) || (graph.has(id) && !!objects.commit(id));
  const doubtful = [...new Set([...tips, ...fresh.flatMap(checkedParents)])].filter((id) => !isChecked(id));
  // probe hidden-commits-are-barriers: []
  const unverified = await unproven(objects, doubtful, [...old], known);

  const listedParents = (id: string): string[] => graph.get(id) ?? [];
  const moved = [...new Set(movedIds.flatMap((id) => loaded.get(peeled(id)) ?? []))];
  const ofMoved = reachable(moved, listedParents);
  const ofStart = reachable(atStart, listedParents);
  const own = new Set(fresh.filter((id) => ofMoved.has(id) && !ofStart.has(id)));
  const bases = new Set([...moved, ...[...own].flatMap(listedParents)].filter((id) => !own.has(id)));

  // Where a history is cut off, a commit seems to have made all that it holds.
  const cuts = directories.flatMap(({ after }) => idsInFiles(after, (name) => name === "shallow"));
  const newCuts = cuts.filter((id) => !since.refs.shallow.includes(id) && !vouched.has(id));
  return { own: [...own], moved, bases: [...bases], all: [...fresh, ...newCuts], unverified };
}

/** The ids that a changed file names, and did not name before. */
async function newlyNamed(objects: CheckedObjects, directories: Directory[]): Promise<string[]> {
  const ids: string[][] = [];
  const otherNames: string[][] = [];
  for (const directory of directories) {
    const { before, after } = directory;
    for (const name of filesIn(after, namesCommits).filter((each) => !isUntouched(directory, each))) {
      const oldText = before?.contents.get(name)?.toString() ?? "";
      const text = textOf(after, name);
      ids.push(without(idsIn(text), idsIn(oldText)));
      otherNames.push(without(otherNamesIn(name, text), otherNamesIn(name, oldText)));
    }
  }
  const resolved = await objects.load(otherNames.flat().map(peeled));
  return [...new Set([...ids.flat(), ...resolved.values()])];
}

/** Only whole ids, since any other name may lead elsewhere by now. */
function namedAtStart(directory: Directory): string[] {
  const { before, after } = directory;
  if (!before) return [];
  return filesIn(before, namesCommits).flatMap((name) => {
    const content = before.contents.get(name) ?? (isUntouched(directory, name) ? contentOf(after, name) : undefined);
    return idsIn(content?.toString("latin1") ?? "");
  });
}

/** HEAD and its kin move by naming another branch. */
function otherNamesIn(name: string, text: string): string[] {
  const branch = /^ref:\s*(refs\/\S+)/.exec(text)?.[1];
  if (branch) return [branch];
  if (!TODO_FILE.test(name)) return [];
  return [...text.matchAll(PICKED)]
    .flatMap(([, rest = ""]) => rest.split(/\s+/, 3))
    .filter((word) => /^[^-]/.test(word));
}

async function unproven(objects: CheckedObjects, ids: string[], tips: string[], known: RunsWork): Promise<string[]> {
  if (ids.length === 0) return [];
  const ancestry = await Ancestry.of(objects, tips, known.unverified);
  return without(ids, await ancestry.proven(ids));
}

function reachable(starts: string[], parentsOf: (id: string) => string[]): Set<string> {
  const found = new Set(starts);
  for (const id of found) for (const parent of parentsOf(id)) found.add(parent);
  return found;
}

function idsInFiles(state: GitState, isWanted: (name: string) => boolean): string[] {
  return filesIn(state, isWanted).flatMap((name) => idsIn(textOf(state, name)));
}

function filesIn({ files }: GitState, isWanted: (name: string) => boolean): string[] {
  return [...files].filter(([name, { type }]) => type === "file" && isWanted(name)).map(([name]) => name);
}

function textOf(state: GitState, name: string): string {
  const content = contentOf(state, name);
  if (!content) throw new Error(`${state.directory}/${name} cannot be read.`);
  return content.toString();
}

function isUntouched({ before, after }: Directory, name: string): boolean {
  return before?.files.get(name)?.stamp === after.files.get(name)?.stamp;
}

/** The name of the commit that a tag leads to. */
function peeled(name: string): string {
  return `${name}^{commit}`;
}

function without(all: string[], left: string[]): string[] {
  const leftOut = new Set(left);
  return all.filter((each) => !leftOut.has(each));
}
