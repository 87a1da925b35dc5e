// The record of what runs have brought into a repository, by commit or by fetch: one "KIND ID" a line, only ever added to.
import { appendFileSync, rmSync } from "node:fs";
import { readState } from "../../../core/state/state-files.js";
import { contentOf, readGitState, type GitState } from "../../planted/git-state.js";
import { namesIn } from "../../../features/undo/store/store.js";
import { objectId, readVersion } from "../files.js";
import { readIndexEntries, type IndexEntry } from "../../../core/git/index-file.js";
import type { VettedRun } from "../run.js";
import { Ancestry } from "./ancestry.js";
import { namesCommits, removeMarker, type Marker } from "./markers.js";
import { idsIn, Repository } from "./repository.js";
import { UsersHistory } from "./users-history.js";

/** Each costs a few runs of git. The rest count as the run's. */
const MOST_LOOKED_UP = 10;

export interface Brought {
  commit: Set<string>;
  /** Named by a run, but missing or forged. A later run could supply it, with any history behind it. */
  barrier: Set<string>;
  /** Left in the index for a protected path, where the user's next commit would take it along. */
  blob: Set<string>;
}

export function readBrought({ record }: Marker): Brought {
  const brought: Brought = { commit: new Set(), barrier: new Set(), blob: new Set() };
  const text = readState(`${record}/brought`) ?? "";
  for (const [, kind, id = ""] of text.matchAll(/^(commit|barrier|blob) (\w+)$/gm))
    brought[kind as keyof Brought].add(id);
  return brought;
}

/** Call after the run's last process has ended. If this throws the marker stays, and the next run does the work. */
export async function recordBrought(
  run: VettedRun,
  marker: Marker,
  endedAmong: (ids: string[]) => string[],
): Promise<void> {
  // Asked first: a run that ends during the search may have added more.
  const ended = marker.earlier.length > 0 ? endedAmong(marker.earlier) : [];
  const common = readGitState(marker.common);
  const worktrees = common.nested.filter((path) => path.startsWith(`${marker.common}/worktrees/`));
  const states = [common, ...worktrees.map(readGitState)];
  const known = readBrought(marker);
  const { commit, barrier } = await newCommits(run, marker, states, known);
  const history = new UsersHistory(run, marker, known);
  const blob: string[] = [];
  for (const [at, entry] of states.flatMap((state) => stagedEntries(run, marker, state)).entries()) {
    if (at >= MOST_LOOKED_UP || !(await history.hasBlob(entry.name, entry))) blob.push(entry.id);
  }
  const found = { commit, barrier, blob };
  const lines = Object.entries(found).flatMap(([kind, ids]) =>
    ids.flatMap((id) => (known[kind as keyof Brought].has(id) ? [] : `${kind} ${id}\n`)),
  );
  if (lines.length > 0) appendFileSync(`${marker.record}/brought`, `\n${lines.join("")}`, { mode: 0o600 });
  const left = new Set(ended.length > 0 ? namesIn(marker.record) : []);
  for (const id of ended) if (left.has(`${id}.open`)) rmSync(`${marker.record}/${id}.open`, { force: true });
  removeMarker(marker);
}

async function newCommits(
  run: VettedRun,
  marker: Marker,
  states: GitState[],
  known: Brought,
): Promise<{ commit: string[]; barrier: string[] }> {
  const old = new Set(idsIn(marker.before.named));
  const tips = namedIn(marker, states, namesCommits).filter((id) => !old.has(id));
  // Where a history is cut off, a commit seems to have made all that it holds.
  const cuts = namedIn(marker, states, (name) => name === "shallow").filter(
    (id) => !marker.before.shallow.includes(id),
  );
  if (tips.length === 0) return { commit: cuts, barrier: [] };

  const repository = new Repository(run, marker.common);
  const fresh = await repository.revList([...tips, ...[...old].map((id) => `^${id}`)]);
  await repository.load(fresh);
  const sound = new Set(fresh.filter((id) => repository.commit(id)));
  const named = new Set([...tips, ...[...sound].flatMap((id) => repository.commit(id)?.parents ?? [])]);
  // git says that these are old, and a forged object can make it say so.
  const edge = [...named].filter((id) => !sound.has(id) && !old.has(id));
  const ancestry = edge.length > 0 ? await Ancestry.of(repository, [...old], known.barrier) : undefined;
  const proven = new Set(await ancestry?.proven(edge));
  return { commit: [...fresh, ...cuts], barrier: edge.filter((id) => !proven.has(id)) };
}

function namedIn({ family, earlier }: Marker, states: GitState[], wanted: (name: string) => boolean): string[] {
  const texts = states.flatMap((state) => {
    if (!state.whole) throw new Error(`${state.directory} cannot be searched whole.`);
    const before = earlier.length === 0 ? family.find(({ directory }) => directory === state.directory) : undefined;
    return [...state.files].flatMap(([name, { type, stamp }]) => {
      if (!wanted(name) || type === "directory" || before?.files.get(name)?.stamp === stamp) return [];
      const content = contentOf(state, name);
      if (!content) throw new Error(`${state.directory}/${name} cannot be read.`);
      return content.toString("latin1");
    });
  });
  return idsIn(texts.join("\n"));
}

/** What the run left in an index for a protected path, where the file has something else. */
function stagedEntries({ baseline, workspace }: VettedRun, { family, earlier }: Marker, state: GitState): IndexEntry[] {
  const before = family.find(({ directory }) => directory === state.directory);
  const checkout = family.length === 0 ? workspace : before?.checkout;
  const oldIndex = earlier.length === 0 ? before?.contents.get("index") : undefined;
  const index = contentOf(state, "index");
  if (!checkout || !index || oldIndex?.equals(index)) return [];
  const old = new Set((oldIndex && readIndexEntries(oldIndex))?.map(({ name, id }) => `${id} ${name}`));
  return (readIndexEntries(index) ?? []).filter(({ name, id }) => {
    const path = `${checkout}/${name}`;
    if (old.has(`${id} ${name}`) || baseline.holes.around(path)?.kind !== "protected") return false;
    return !isInstalled(path, id);
  });
}

function isInstalled(path: string, id: string): boolean {
  try {
    const version = readVersion(path);
    return !!version && objectId("blob", version.content, id.length) === id;
  } catch {
    return false;
  }
}
