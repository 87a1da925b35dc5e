// Which commits are the user's own is worked out from what the refs named before a run, and after it. The first half is
// written down before the command starts, so that it outlasts a run that is killed.
import { rmSync, statSync } from "node:fs";
import { fsPath } from "../../../core/base/names.js";
import { nameOf, parentOf } from "../../../core/base/paths.js";
import { readState, writeState } from "../../../core/state/state-files.js";
import type { Baseline } from "../../planted/planted.js";
import { NAMES_COMMITS, type GitBefore } from "../../planted/git-before.js";
import { changedNames, readGitState } from "../../planted/git-state.js";
import { namesIn } from "../../../features/undo/store/store.js";

/** Says that a run may be changing a repository. It is removed once all that the run brought in is on record. */
export interface Marker {
  /** The repository's own git directory, and those of its worktrees. */
  common: string;
  family: GitBefore[];
  /** The repository's directory in `stateDir`. */
  record: string;
  file: string;
  /** The text of the files that name commits, and of `shallow`, from a time when no run was at work. */
  before: { named: string; shallow: string };
  /** The runs whose markers were there already. Each is live, or was never seen to end. */
  earlier: string[];
}

const MARKER_NAME = /^([0-9a-f]+)\.open$/;

export function namesCommits(name: string): boolean {
  return name.startsWith("refs/") || NAMES_COMMITS.test(name);
}

/** One for each repository that the run can write, or make at its workspace's top. */
export function placeMarkers({ site, git, holes }: Baseline, id: string): Marker[] {
  const known = [...git.values()];
  const commons = new Set(known.map(({ common }) => common).filter((common) => git.has(common)));
  const dotGit = `${site.roots.workspace}/.git`;
  if (site.roots.workspace && !holes.around(dotGit) && !site.disk.stat(dotGit)) commons.add(dotGit);
  return [...commons].map((common) => {
    const family = known.filter((each) => each.common === common);
    // By inode, so that the record follows a project that is renamed.
    const { ino } = statSync(fsPath(nameOf(common) === ".git" ? parentOf(common) : common), { bigint: true });
    const record = `${site.stateDir}/history/${ino}`;
    const earlier = namesIn(record).flatMap((name) => MARKER_NAME.exec(name)?.[1] ?? []);
    // The refs may hold another run's work by now, so its view of the past is taken over.
    const before = firstView(earlier.map((other) => `${record}/${other}.open`)) ?? viewOf(family);
    const file = `${record}/${id}.open`;
    writeState(file, JSON.stringify(before));
    return { common, family, record, file, before, earlier };
  });
}

/** Whether there can be nothing to record. */
export function isUntouched({ common, family, earlier }: Marker): boolean {
  if (earlier.length > 0) return false;
  if (family.length === 0) return readGitState(common).files.size === 0;
  return family.every((before) => changedNames(before, readGitState(before.directory)).length === 0);
}

export function removeMarker({ file }: Marker): void {
  rmSync(file, { force: true });
}

function viewOf(family: GitBefore[]): Marker["before"] {
  const contents = family.flatMap((each) => [...each.contents]);
  const textOf = (wanted: (name: string) => boolean): string =>
    contents.flatMap(([name, content]) => (wanted(name) ? content.toString("latin1") : [])).join("\n");
  return { named: textOf(namesCommits), shallow: textOf((name) => name === "shallow") };
}

function firstView(files: string[]): Marker["before"] | undefined {
  for (const file of files) {
    const view = readMarker(file);
    if (view) return view;
  }
  return undefined;
}

function readMarker(file: string): Marker["before"] | undefined {
  const text = readState(file);
  try {
    return text === undefined ? undefined : (JSON.parse(text) as Marker["before"]);
  } catch {
    // Cut short by a crash: nothing is known of the time before.
    return { named: "", shallow: "" };
  }
}
