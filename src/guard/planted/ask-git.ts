import { mkdtemp, realpath, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { decodeName, encodeName } from "../../core/base/names.js";
import { from, parentOf } from "../../core/base/paths.js";
import { readWithIncludes } from "../../core/policy/git/config.js";
import type { Entry } from "./guarded.js";
import type { GitChange, Scene } from "./scene.js";

/** Runs git on one repository, and gives its output. */
export type AskGit = (args: string[], more?: More) => Promise<string>;

interface More {
  lines?: string[];
  indexFile?: string;
  /** Stands in for the user's config. git can read the directory that it is in. */
  userConfig?: string;
}

/** An entry that a commit adds, changes or removes. A removed one has the mode `000000`. */
export interface Difference extends Entry {
  commit: string;
}

const TIMEOUT_MS = 20_000;
const ALTERNATES_LIMIT = 16;

/** This git can read the git directory and what that relies on, and none of the checkout. */
export function gitFor(scene: Scene, change: GitChange): AskGit {
  const { directory } = change.after;
  const read = [directory, change.common, ...reliedOn(scene, directory, change.common)];
  return async (args, { lines = [], indexFile, userConfig } = {}) => {
    const { cagedGitOutput } = await import("../../core/enforce/caged-git.js");
    const output = await cagedGitOutput({
      args,
      cwd: directory,
      read: [...read, ...(indexFile ? [indexFile] : []), ...(userConfig ? [parentOf(userConfig)] : [])],
      env: {
        GIT_DIR: directory,
        GIT_LITERAL_PATHSPECS: "1",
        ...(indexFile && { GIT_INDEX_FILE: indexFile }),
        ...(userConfig && { GIT_CONFIG_GLOBAL: userConfig }),
      },
      input: encodeName(lines.map((line) => `${line}\n`).join("")),
      timeoutMs: TIMEOUT_MS,
      hostEnv: scene.hostEnv,
      helper: scene.helper,
    });
    return decodeName(output);
  };
}

/** What each commit changes. A line is a commit, and may go on with the commit to compare it with in place of its parents. */
export async function differences(git: AskGit, lines: string[], names: string[] = []): Promise<Difference[]> {
  if (lines.length === 0) return [];
  // With -c a merge shows only what none of its parents has.
  const options = ["--stdin", "-z", "-r", "-c", "--raw", "--root", "--no-renames", "--ignore-submodules=none"];
  const fields = (await git(["diff-tree", ...options, "--", ...names], { lines })).split("\0");
  const found: Difference[] = [];
  for (let at = 0, commit = ""; at < fields.length; at++) {
    const field = fields[at] as string;
    if (!field.startsWith(":")) {
      commit = field;
      continue;
    }
    // The parents' modes and the commit's, then their ids in the same way, then a status.
    const words = field.replace(/^:+/, "").split(" ");
    const [mode = "", id = ""] = [words[(words.length - 3) / 2], words.at(-2)];
    found.push({ commit, mode, id, name: fields[++at] ?? "" });
  }
  return found;
}

/** A private directory in which git can be shown files as they were before the run. */
export async function withScratch<Result>(work: (directory: string) => Promise<Result>): Promise<Result> {
  const directory = await mkdtemp(`${await realpath(tmpdir())}/runcage-git-`);
  try {
    return await work(directory);
  } finally {
    await rm(directory, { recursive: true, force: true });
  }
}

/** Included config files, and objects that are borrowed from other repositories. */
export function reliedOn(
  { disk, homeRoot }: Pick<Scene, "disk" | "homeRoot">,
  directory: string,
  common: string,
): string[] {
  const { files } = readWithIncludes(disk, [`${common}/config`, `${directory}/config.worktree`], homeRoot);
  const stores = [`${common}/objects`];
  for (let at = 0; at < stores.length && at < ALTERNATES_LIMIT; at++) {
    const store = stores[at] as string;
    const lines = disk.text(`${store}/info/alternates`)?.split("\n", ALTERNATES_LIMIT) ?? [];
    stores.push(...lines.filter((line) => /^[^#]/.test(line)).map((line) => from(store, line)));
  }
  return [...files, ...stores].map((path) => disk.trace(path)).flatMap(({ real, stats }) => (stats ? real : []));
}
