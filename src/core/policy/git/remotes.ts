import { isSameRepository, parseRemote, withoutBrackets, type Remote } from "../../config/git-url.js";
import { destinationsOf, rewritesIn } from "../../git/url-rewrites.js";
import type { Site } from "../site.js";
import { readRepositoryConfig, repositoryAt } from "./repositories.js";
import { readUserGitConfig } from "./user-config.js";

/** The URLs of the workspace's remotes and submodules. A run can change them, so they grant nothing. */
export function remoteUrls(site: Site): string[] {
  const { workspace } = site.roots;
  const settings = workspace ? readRepositoryConfig(site, repositoryAt(site, workspace)).settings : [];
  return settings.filter(({ key }) => /^(remote|submodule)\..*\.(push)?url$/.test(key)).map(({ value }) => value);
}

/** The remotes that the `git` setting lacks, as the user's git would reach them, and without their logins. */
export function unlistedRemotes(site: Site): Remote[] {
  const rewrites = rewritesIn(readUserGitConfig(site).settings);
  const listed = site.settings.git.flatMap(({ url }) => parseRemote(url) ?? []);
  const remotes = remoteUrls(site).flatMap((url) => {
    const { fetch, push } = destinationsOf(url, rewrites);
    return [fetch, push].flatMap((each) => parseRemote(each) ?? []);
  });
  return remotes.filter((remote) => !listed.some((each) => isSameRepository(each, remote)));
}

/** Whether git connects to `HOST:PORT` for this remote. */
export function isReachedAt({ url, transport, host, port }: Remote, endpoint: string): boolean {
  const usual = transport === "ssh" ? 22 : url.startsWith("https:") ? 443 : 80;
  const address = host === "localhost" ? "127.0.0.1" : host;
  return withoutBrackets(endpoint) === `${address}:${port ?? usual}`;
}
