import { CageError } from "../../base/errors.js";
import { isWithinAny } from "../../base/paths.js";
import type { Find } from "../../helper/walk.js";
import { holeFoundAt, join, NOTHING, warning, type Found } from "../found.js";
import type { Holes } from "../holes.js";
import { mapPaced } from "../paced.js";
import type { Site } from "../site.js";
import { unreadWarning } from "../whole-text.js";
import { holdsToken } from "./config.js";
import { readRepositoryConfig, repositoriesAmong, type Repository } from "./repositories.js";
import { trackedAmong } from "./tracked.js";

const NAMES_SHOWN = 3;

/** The secrets that can be read through git: a token in a repository's config, and a closed file that git tracks. */
export async function tokensAndTrackedSecrets(site: Site, holes: Holes, finds: Find[]): Promise<Found> {
  const secrets = holes.all
    .filter(({ kind, path }) => kind === "secret" && site.disk.stat(path)?.isSymbolicLink() === false)
    .map(({ path }) => path);
  const readable = finds.filter(({ path, root }) => root.mode !== "toolchain-names" && !holes.isClosed(path));
  const inRepository = (repository: Repository): Found =>
    join([tokensIn(site, repository), trackedSecretsIn(site, repository, secrets)]);
  return join(await mapPaced(repositoriesAmong(site, readable), inRepository));
}

/** git must read its config, so a token there cannot be closed without breaking git. */
function tokensIn(site: Site, repository: Repository): Found {
  const { settings, unread } = readRepositoryConfig(site, repository);
  const remedy = "Take it out and use a credential helper; with actions/checkout, set `persist-credentials: false`.";
  const judge = (file: string): Found => {
    if (!site.settings.traits.unattended)
      return warning("GIT_TOKEN", `${file} holds a token, which can be read inside the cage. ${remedy}`);
    if (isWithinAny(repository.common, site.trees))
      throw new CageError(
        "WORKSPACE_INVALID",
        `${file} holds a token, which the run could read through git. ${remedy}`,
      );
    return join([
      holeFoundAt(site, { path: file, kind: "secret", rule: "git-token" }),
      warning("GIT_TOKEN", `${file} holds a token, so it is closed and git will not work there. ${remedy}`),
    ]);
  };
  const files = new Set(settings.filter(holdsToken).map(({ file }) => file));
  return join([...[...files].map(judge), unreadWarning(unread, "the hooks and tokens that git's config names")]);
}

/** Their content is in git's objects, which are readable. */
function trackedSecretsIn(site: Site, { checkout }: Repository, secrets: string[]): Found {
  const tracked = checkout ? trackedAmong(site, checkout, [...new Set(secrets)]) : [];
  if (!checkout || tracked.length === 0) return NOTHING;
  const names = tracked.slice(0, NAMES_SHOWN).map((path) => path.slice(checkout.length + 1));
  const shown = names.join(", ") + (tracked.length > NAMES_SHOWN ? " and more" : "");
  const remedy = "Remove it from the repository and its history, or list it under notSecret if it is none.";
  return warning(
    "SECRET_TRACKED",
    `git tracks ${shown} in ${checkout}: closed as a file, but \`git show\` can read it. ${remedy}`,
  );
}
