import { mkdirSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { CageError } from "../../core/contract/errors.js";
import { fsPath, isWithin } from "../../core/base/names.js";
import { isObjectId, symbolicTarget } from "../../core/git/ref-files.js";
import { readRefs, type Refs } from "../../core/git/refs.js";
import { GitRepository, type GitRunner } from "../../core/git/repository.js";
import { minimalConfig } from "../../core/git/scratch.js";
import { Disk } from "../../core/policy/disk.js";
import { readGitConfig } from "../../core/policy/git/config.js";
import { gitDirectoriesOf, outerGitDirectory } from "../../core/policy/git/pointers.js";

/** The repository that is copied. A run may have written any of it. */
export interface Source {
  path: string;
  own: string;
  common: string;
  /** The only settings that are taken from its config: how objects are named, and how refs are stored. */
  objectFormat: Record<string, string>;
  refFormat: Record<string, string>;
  /** The commits at which a shallow history ends. */
  shallow: string | undefined;
  /** Whether it takes objects from another repository, which git is not let into. */
  borrows: boolean;
}

/** Where a checkout starts. */
export interface Start {
  commit: string;
  /** The full name of the branch to be on, if the ref was one. */
  branch: string | undefined;
  /** The branches and tags, by full name. */
  refs: Map<string, string>;
}

export function findSource(written: string): Source {
  const disk = new Disk();
  const { real: path, stats } = disk.trace(written);
  const refuse = (why: string): CageError => new CageError("CONFIG_INVALID", `repo ${JSON.stringify(written)} ${why}.`);
  if (!stats) throw refuse("does not exist. Name a repository on this machine; a URL has to be cloned first");
  const isBare = !disk.stat(`${path}/.git`);
  const { own, common } = isBare ? { own: path, common: path } : gitDirectoriesOf(disk, path);
  if (!disk.stat(`${own}/HEAD`) || !disk.stat(`${common}/objects`))
    throw refuse("is no git repository. Name the top directory of a checkout, or a bare repository");
  // Otherwise a run could make its own repository stand for any other that the user can read.
  // probe checkout-of-own-repository: true
  const isOwn = isWithin(common, path) || common === outerGitDirectory(disk, path);
  if (!isOwn || !(isWithin(own, common) || isWithin(own, path)))
    throw refuse(`leads to ${common} by a link that a run could have left. If that is the one you mean, name it`);

  const config = readGitConfig(disk, `${common}/config`);
  const setting = (key: string, value: string): Record<string, string> =>
    config.findLast((entry) => entry.key === key)?.value === value ? { [key]: value } : {};
  return {
    path,
    own,
    common,
    objectFormat: setting("extensions.objectformat", "sha256"),
    refFormat: setting("extensions.refstorage", "reftable"),
    shallow: disk.stat(`${common}/shallow`)?.isFile() ? disk.text(`${common}/shallow`) : undefined,
    borrows: disk.stat(`${common}/objects/info/alternates`) !== undefined,
  };
}

/** git sees the source through `view`, which has its refs and objects but not its config, nor what that includes. */
export async function findStart(source: Source, ref: string, view: string, runner: GitRunner): Promise<Start> {
  mkdirSync(view);
  writeFileSync(`${view}/config`, minimalConfig({ ...source.objectFormat, ...source.refFormat }));
  for (const name of ["objects", "refs", "packed-refs", "reftable", "shallow"]) {
    symlinkSync(fsPath(`${source.common}/${name}`), `${view}/${name}`);
  }
  const git = new GitRepository(runner, {
    cwd: view,
    read: [view, source.own, source.common],
    env: { GIT_DIR: source.own, GIT_COMMON_DIR: view },
  });

  const refs = await readRefs(git);
  const ids = committedIds(refs);
  // A name may go on with steps to an ancestor, as in `main~2`.
  const [name = "", steps = ""] = ref.split(/([~^][~^\d]*)$/);
  const full = fullName(name, ids);
  const object = full ? ids.get(full) : /^(?:HEAD|[0-9a-f]{4,64})$/i.exec(name)?.[0];
  const commit = object && (await commitNamed(git, object + steps));
  if (!commit) {
    const remedy = ids.size === 0 ? "Commit something first" : "Name one that it has, or fetch it first";
    const message = `ref ${JSON.stringify(ref)} is no branch, tag or commit of ${source.path}. ${remedy}.`;
    throw new CageError("CONFIG_INVALID", message);
  }
  rmSync(view, { recursive: true });

  const named = name === "HEAD" ? symbolicTarget(refs.get("HEAD")) : full;
  const isBranch = named?.startsWith("refs/heads/") && ids.get(named) === commit;
  const copied = [...ids].filter(([each]) => /^refs\/(?:heads|tags)\//.test(each));
  return { commit, branch: isBranch ? named : undefined, refs: new Map(copied) };
}

/** The id that each ref beneath `refs/` leads to. */
function committedIds(refs: Refs): Map<string, string> {
  const ids = new Map<string, string>();
  for (const [name, value] of refs) {
    const id = refs.get(symbolicTarget(value) ?? name);
    if (name !== "HEAD" && id && isObjectId(id)) ids.set(name, id);
  }
  // The stash is uncommitted work.
  // probe checkout-without-stash: remove
  ids.delete("refs/stash");
  return ids;
}

function fullName(name: string, ids: Map<string, string>): string | undefined {
  if (name === "HEAD" || isObjectId(name)) return undefined;
  return ["", "refs/heads/", "refs/tags/", "refs/remotes/", "refs/"]
    .map((prefix) => prefix + name)
    .find((each) => ids.has(each));
}

async function commitNamed(git: GitRepository, name: string): Promise<string | undefined> {
  const { stdout } = await git.run(["rev-parse", "--verify", "--quiet", `${name}^{commit}`]);
  const commit = stdout.toString().trim();
  return isObjectId(commit) ? commit : undefined;
}
