import { listSome } from "../../base/lists.js";
import { mapPaced } from "../../base/pace.js";
import { isWithinAny } from "../../base/paths.js";
import { readBounded } from "../../fs/read.js";
import { parseGitConfig } from "../../git/config-file.js";
import type { Find } from "../../helper/walk.js";
import { blank } from "../../secrets/content.js";
import { holeFoundAt, join, NOTHING, warning, type Found } from "../found.js";
import type { Holes } from "../holes.js";
import type { RuleName } from "../rules.js";
import type { Site } from "../site.js";
import { unreadWarning } from "../whole-text.js";
import { holdsToken, type LoadedGitConfig } from "./config.js";
import { readRepositoryConfig, type Repository, repositoriesAmong } from "./repositories.js";
import { trackedAmong } from "./tracked.js";

export interface FoundInGit extends Found {
  repositories: Repository[];
  /** The files that the repositories' configs include. */
  includes: string[];
}

const NAMES_SHOWN = 3;
const LARGEST_CONFIG = 1 << 20;

/** The configs of the readable repositories that hold a token. */
export async function tokensInGitConfigs(site: Site, holes: Holes, finds: Find[]): Promise<FoundInGit> {
  const readable = finds.filter(({ path, root }) => root.mode !== "toolchain-names" && !holes.isClosed(path));
  const repositories = repositoriesAmong(site, readable);
  const read = await mapPaced(repositories, (repository) => {
    const config = readRepositoryConfig(site, repository);
    const includes = config.files.filter((file) => !isOwnConfig(repository, file));
    // probe git-token-found: NOTHING
    const tokens = tokensIn(site, repository, config);
    return { includes, tokens };
  });
  return {
    ...join(read.map(({ tokens }) => tokens)),
    repositories,
    includes: read.flatMap(({ includes }) => includes),
  };
}

/** git cannot work on a closed file that it tracks, and what is committed of it is in git's objects, which are readable. */
export function trackedSecrets(site: Site, holes: Holes, repositories: Repository[]): Found {
  const closed = holes.all.filter(
    ({ kind, path }) => kind === "secret" && site.disk.stat(path)?.isSymbolicLink() === false,
  );
  const paths = [...new Set(closed.map(({ path }) => path))];
  const isEdited = (path: string): boolean =>
    site.roots.workspace !== undefined &&
    isWithinAny(path, site.trees) &&
    site.disk.stat(path)?.isFile() === true &&
    closed.every((hole) => hole.path !== path || hole.rule === "secret-name" || hole.rule === "secret-content");
  return join(
    repositories.flatMap(({ checkout }) => {
      if (checkout === undefined) return [];
      // probe tracked-secret-warned: []
      const tracked = trackedAmong(site, checkout, paths);
      return [
        trackedWarning(
          checkout,
          tracked.filter((path) => !isEdited(path)),
          "closed as a file, but `git show` can read it. Remove it from the repository and its history, or list it under notSecret if it is none.",
        ),
        trackedWarning(
          checkout,
          tracked.filter(isEdited),
          "not as committed, so it is closed, and `git commit -a`, `diff` and `stash` fail on it unless it is marked skip-worktree. Move its secrets to an ignored file, or commit it if it has none.",
        ),
      ];
    }),
  );
}

function isOwnConfig({ own, common }: Repository, file: string): boolean {
  return file === `${common}/config` || file === `${own}/config.worktree`;
}

/** git cannot do without its own config, so that one is served with its tokens blanked. An included file is closed. */
function tokensIn(site: Site, repository: Repository, { settings, unread }: LoadedGitConfig): Found {
  const ruleFor = (file: string): RuleName =>
    isOwnConfig(repository, file) && canBeBlanked(file) ? "secret-content" : "git-token";
  const files = new Set(settings.filter(holdsToken).map(({ file }) => file));
  return join([
    ...[...files].map((path) => holeFoundAt(site, { path, kind: "secret", rule: ruleFor(path) })),
    unreadWarning(unread, "the hooks and tokens that git's config names"),
  ]);
}

/** Not so if the token is spelt in a way that only git's own syntax shows, such as over two lines. */
// probe git-token-blanked-whole: true
function canBeBlanked(file: string): boolean {
  const bytes = readBounded(file, LARGEST_CONFIG);
  if (!bytes) return false;
  const { entries, badLine } = parseGitConfig(blank(bytes, file).toString("latin1"));
  const isLeft = entries.some(({ key, value }) => value && holdsToken({ key, value }));
  return !isLeft && badLine === undefined;
}

function trackedWarning(checkout: string, paths: string[], text: string): Found {
  if (paths.length === 0) return NOTHING;
  const names = paths.map((path) => path.slice(checkout.length + 1));
  return warning("SECRET_TRACKED", `git tracks ${listSome(names, NAMES_SHOWN)} in ${checkout}: ${text}`);
}
