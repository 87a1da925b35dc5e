import { CageError } from "../../contract/errors.js";
import { listSome } from "../../base/lists.js";
import { isWithinAny } from "../../base/paths.js";
import type { Grant } from "../../contract/plan.js";
import type { GitRunner } from "../../git/repository.js";
import { NAME, type Find } from "../../helper/walk.js";
import { holeFoundAt, join, NOTHING, warning, type Found } from "../found.js";
import type { Holes } from "../holes.js";
import { mapPaced } from "../../base/pace.js";
import type { Site } from "../site.js";
import { isGranted } from "../grants.js";
import { unreadWarning } from "../whole-text.js";
import { holdsToken, type LoadedGitConfig } from "./config.js";
import { readRepositoryConfig, repositoriesAmong, type Repository } from "./repositories.js";
import { trackedAmong } from "./tracked.js";

/** Its `lifted` are the files that are no secret after all, since they are as committed. */
export interface FoundInGit extends Found {
  /** The files that the repositories' configs include. */
  includes: string[];
}

interface Known {
  holes: Holes;
  grants: Grant[];
  finds: Find[];
  git: GitRunner;
}

const NAMES_SHOWN = 3;

/** The secrets that can be read through git: a token in a repository's config, and a closed file that git tracks. */
export async function tokensAndTrackedSecrets(site: Site, known: Known): Promise<FoundInGit> {
  const { holes, grants, finds } = known;
  const secrets = holes.all
    .filter(({ kind, path }) => kind === "secret" && site.disk.stat(path)?.isSymbolicLink() === false)
    .map(({ path }) => path);
  const readable = finds.filter(({ path, root }) => root.mode !== "toolchain-names" && !holes.isClosed(path));
  const read = await mapPaced(repositoriesAmong(site, readable), (repository) => {
    const config = readRepositoryConfig(site, repository);
    const includes = config.files.filter((file) => !isOwnConfig(repository, file));
    const tracked = repository.checkout ? trackedAmong(site, repository.checkout, [...new Set(secrets)]) : [];
    return { repository, includes, tracked, tokens: tokensIn(site, grants, repository, config) };
  });
  const parts: Found[] = [];
  for (const { repository, tracked, tokens } of read) {
    // probe git-token-warned: remove
    parts.push(tokens);
    // probe tracked-secret-warned: false
    if (tracked.length > 0)
      parts.push(await trackedSecretsIn(site, known, repository as Required<Repository>, tracked));
  }
  return { ...join(parts), includes: read.flatMap(({ includes }) => includes) };
}

function isOwnConfig({ own, common }: Repository, file: string): boolean {
  return file === `${common}/config` || file === `${own}/config.worktree`;
}

/** git must read its own config, so a token there cannot be closed without breaking git. An included file can be. */
function tokensIn(site: Site, grants: Grant[], repository: Repository, { settings, unread }: LoadedGitConfig): Found {
  const remedy = "Take it out and use a credential helper; with actions/checkout, set `persist-credentials: false`.";
  const judge = (file: string): Found => {
    const closed = holeFoundAt(site, { path: file, kind: "secret", rule: "git-token" });
    const { unattended } = site.settings.traits;
    if (!isOwnConfig(repository, file) && (unattended || !isGranted(grants, site.disk.trace(file).real))) return closed;
    if (!unattended) return warning("GIT_TOKEN", `${file} holds a token, which can be read inside the cage. ${remedy}`);
    // probe git-token-refused: false
    if (isWithinAny(repository.common, site.trees))
      throw new CageError(
        "WORKSPACE_INVALID",
        `${file} holds a token, which the run could read through git. ${remedy}`,
      );
    return join([
      closed,
      warning("GIT_TOKEN", `${file} holds a token, so it is closed and git will not work there. ${remedy}`),
    ]);
  };
  const files = new Set(settings.filter(holdsToken).map(({ file }) => file));
  return join([...[...files].map(judge), unreadWarning(unread, "the hooks and tokens that git's config names")]);
}

/** What is committed of them is in git's objects, which are readable. */
async function trackedSecretsIn(
  site: Site,
  known: Known,
  repository: Required<Repository>,
  tracked: string[],
): Promise<Found> {
  const { checkout } = repository;
  const settings = tracked.filter((path) => mayBeOrdinary(site, known, path));
  let lifted: string[] = [];
  if (settings.length > 0) {
    const { committedAmong } = await import("./committed.js");
    lifted = await committedAmong(site, known.holes, repository, settings, known.git);
  }
  const edited = settings.filter((path) => !lifted.includes(path));
  const others = tracked.filter((path) => !settings.includes(path));
  return join([
    { ...NOTHING, lifted },
    trackedWarning(
      checkout,
      others,
      "closed as a file, but `git show` can read it. Remove it from the repository and its history, or list it under notSecret if it is none.",
    ),
    trackedWarning(
      checkout,
      edited,
      "not as committed, so it is closed, and `git commit -a`, `diff` and `stash` fail on it unless it is marked skip-worktree. Move its secrets to an ignored file, or commit it if it has none.",
    ),
  ]);
}

/** Only a file of settings in a tree that the user works in, and only if nothing but its own name closes it. */
function mayBeOrdinary({ roots, trees }: Site, { holes, finds }: Known, path: string): boolean {
  if (!roots.workspace || !isWithinAny(path, trees)) return false;
  const closing = holes.allAround(path).filter(({ kind }) => kind === "secret");
  return (
    closing.every(({ rule, source }) => rule === "secret-name" && source === path) &&
    finds.some((find) => find.path === path && find.flags & NAME.committable)
  );
}

function trackedWarning(checkout: string, paths: string[], text: string): Found {
  if (paths.length === 0) return NOTHING;
  const names = paths.map((path) => path.slice(checkout.length + 1));
  return warning("SECRET_TRACKED", `git tracks ${listSome(names, NAMES_SHOWN)} in ${checkout}: ${text}`);
}
