import { parseRemote, repositoryName, type Remote } from "../../config/git-url.js";
import type { Resolver } from "../../contract/config.js";
import type { GitRepository } from "../../contract/settings.js";
import { destinationsOf, rewritesIn } from "../../git/url-rewrites.js";
import type { Site } from "../../policy/site.js";
import type { Ledger } from "../ledger.js";
import { readOwnConfig } from "../outside/git-config.js";
import { helperLogin, tokenLogin, type WebLogin } from "../outside/web-login.js";
import type { OwnPrograms } from "../outside/programs.js";
import { OwnSsh } from "../outside/ssh.js";
import type { Router } from "../router.js";
import { Refusal } from "../target.js";
import type { BranchListener } from "./branches.js";

/** How a repository is reached from outside. With neither `login` nor `ssh`, it cannot be. */
export interface Way {
  remote: Remote;
  login?: WebLogin;
  ssh?: OwnSsh;
}

export interface Repository extends GitRepository {
  /** On the proxy. */
  localPath: string;
  /** The user's `pushInsteadOf` can make the two differ. */
  ways: { fetch: Way; push: Way };
}

export interface Surroundings {
  site: Site;
  programs: OwnPrograms;
  router: Router;
  resolveHost: Resolver | undefined;
}

/** What serving git needs. */
export interface GitService {
  repositories: Repository[];
  ledger: Ledger;
  tell: BranchListener;
}

export async function prepareRepository(setting: GitRepository, around: Surroundings): Promise<Repository> {
  const { url, tokenEnv } = setting;
  const { site, programs } = around;
  // The config has been checked.
  const listed = parseRemote(url) as Remote;
  const localPath = `/${[listed.host, listed.port].filter(Boolean).join(":")}/${repositoryName(listed)}.git`;
  if (tokenEnv !== undefined) {
    const token = site.settings.hostEnv[tokenEnv] ?? "";
    const way = { remote: listed, login: tokenLogin(url, tokenEnv, token, around.router) };
    return { ...setting, localPath, ways: { fetch: way, push: way } };
  }
  const config = await readOwnConfig(site, url);
  const wayTo = (destination: string): Way => {
    const remote = parseRemote(destination);
    if (!remote) return { remote: listed };
    if (remote.transport === "ssh") return { remote, ssh: new OwnSsh(remote, config, site.settings.hostEnv, programs) };
    return { remote, login: helperLogin(destination, config, around) };
  };
  const destinations = destinationsOf(url, rewritesIn(config.entries));
  const fetch = wayTo(destinations.fetch);
  const push = destinations.push === destinations.fetch ? fetch : wayTo(destinations.push);
  return { ...setting, localPath, ways: { fetch, push } };
}

/** Throws if the run may not go that way. */
export function wayFor({ url, push, ways }: Repository, pushes: boolean, ledger: Ledger): Way {
  if (pushes && push.length === 0) {
    const refused = { operation: "push", target: url, rule: "push-not-allowed" };
    throw ledger.refuse(refused, `This cage may only fetch ${url}.`, "The user can list branches with --push.");
  }
  const way = pushes ? ways.push : ways.fetch;
  if (way.login ?? way.ssh) return way;
  throw new Refusal(
    502,
    `The user's git config rewrites ${url} to something other than https or ssh. Use that outside the cage.`,
  );
}

export function outsideRepository(url: string, { repositories, ledger }: GitService): Refusal {
  const nearest = repositories.find(({ localPath }) => url.startsWith(`${localPath}/`)) ?? repositories[0];
  const refused = { operation: "connect", target: nearest?.url ?? "", rule: "outside-repository" };
  const reason = `The login is used only for git's fetch and push of ${refused.target}.`;
  return ledger.refuse(refused, reason, "The user can list another repository with --git.");
}
