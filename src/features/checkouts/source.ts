import { mkdirSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { CageError } from "../../core/contract/errors.js";
import { fsPath, isWithin } from "../../core/base/names.js";
import { cagedGit, cagedGitOutput, type GitRequest } from "../../core/enforce/caged-git.js";
import { Disk } from "../../core/policy/disk.js";
import { readGitConfig } from "../../core/policy/git/config.js";
import { gitDirectoriesOf, outerGitDirectory } from "../../core/policy/git/pointers.js";
import { configText, type GitOptions } from "./git.js";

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

/** Where a checkout starts. Names are bytes, as latin1. */
export interface Start {
  commit: string;
  /** The full name of the branch to be on, if the ref was one. */
  branch: string | undefined;
  /** The branches and tags, by full name. */
  refs: Map<string, string>;
}

const COMMIT = /^(?:[0-9a-f]{40}|[0-9a-f]{64})$/;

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
export async function findStart(source: Source, ref: string, view: string, options: GitOptions): Promise<Start> {
  mkdirSync(view);
  writeFileSync(`${view}/config`, configText({ ...source.objectFormat, ...source.refFormat }));
  for (const name of ["objects", "refs", "packed-refs", "reftable", "shallow"])
    symlinkSync(fsPath(`${source.common}/${name}`), `${view}/${name}`);
  const env = { GIT_DIR: source.own, GIT_COMMON_DIR: view };
  const git = (...args: string[]): GitRequest => ({
    ...options,
    args,
    env,
    cwd: view,
    read: [view, source.own, source.common],
  });

  const { refs, current } = readRefs(
    await cagedGitOutput(git("for-each-ref", "--format=%(objectname) %(refname) %(HEAD)")),
  );
  const [name = "", steps = ""] = Buffer.from(ref)
    .toString("latin1")
    .split(/([~^][~^\d]*)$/);
  const full = COMMIT.test(name) ? undefined : fullName(name, refs);
  const object = full ? refs.get(full) : /^(?:HEAD|[0-9a-f]{4,64})$/i.exec(name)?.[0];
  const answer = object
    ? await cagedGit(git("rev-parse", "--verify", "--quiet", `${object}${steps}^{commit}`))
    : undefined;
  const commit = answer?.stdout.toString().trim() ?? "";
  if (!COMMIT.test(commit)) {
    const remedy = refs.size === 0 ? "Commit something first" : "Name one that it has, or fetch it first";
    const message = `ref ${JSON.stringify(ref)} is no branch, tag or commit of ${source.path}. ${remedy}.`;
    throw new CageError("CONFIG_INVALID", message);
  }
  rmSync(view, { recursive: true });

  const named = name === "HEAD" ? current : full;
  const isBranch = named?.startsWith("refs/heads/") && refs.get(named) === commit;
  const copied = [...refs].filter(([each]) => /^refs\/(?:heads|tags)\//.test(each));
  return { commit, branch: isBranch ? named : undefined, refs: new Map(copied) };
}

/** The stash is uncommitted work, so it is not among them. */
function readRefs(output: Buffer): { refs: Map<string, string>; current: string | undefined } {
  const refs = new Map<string, string>();
  let current: string | undefined;
  for (const line of output.toString("latin1").split("\n")) {
    const [object = "", name = "", mark] = line.split(" ");
    if (COMMIT.test(object) && name !== "refs/stash") refs.set(name, object);
    if (mark === "*") current = name;
  }
  return { refs, current };
}

function fullName(name: string, refs: Map<string, string>): string | undefined {
  if (name === "HEAD") return undefined;
  return ["", "refs/heads/", "refs/tags/", "refs/remotes/", "refs/"]
    .map((prefix) => prefix + name)
    .find((each) => refs.has(each));
}
