import { isSameRepository, parseRemote, repositoryName, withoutEnding } from "../../../core/config/git-url.js";
import { bracketed } from "../../../core/config/hosts.js";
import type { GitEntry } from "../../../core/git/config-file.js";
import { destinationsOf, rewritesIn, type Destinations } from "../../../core/git/url-rewrites.js";
import type { Repository } from "../../../core/net/git/repository.js";
import { remoteUrls } from "../../../core/policy/git/remotes.js";
import { entriesIn, isSource, type GitSource } from "../../../core/policy/git/user-sources.js";
import type { PlannedRun } from "../../../core/run/feature.js";

/** What a forge allows in a repository's name. */
const NAME_CHARACTERS = [..."abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_."];
const MOST_SPELLINGS = 4;
/** Leaves out a password, and whatever would need quoting. */
const PLAIN_URL = /^(?!.*\/\/[^/]*:[^/]*@)[\w.~%+@:/[\]-]+$/;

/** By spelling, where it leads. A neighbour has no route. */
type Routes = Map<string, Destinations | undefined>;

/** The git config that turns each spelling of a listed repository into the forge's URL that the proxy serves. */
export function routesToProxy({ policy: { site }, proxy }: PlannedRun, users: GitSource["items"]): GitEntry[] {
  if (!proxy?.forges) return [];
  const local = `http.http://127.0.0.1:${proxy.port}/`;
  return [
    { key: `${local}.extraheader`, value: proxy.forges.header },
    { key: `${local}.proxy`, value: "" },
    ...routesBefore(users, routesOf(proxy.forges.repositories, remoteUrls(site))),
  ];
}

/**
 * git replaces the longest `insteadOf` that a URL starts with, so one for `app` would take `app-two` along. Each name
 * that is one character longer is therefore rewritten to itself.
 */
function routesOf(repositories: readonly Repository[], remotes: string[]): Routes {
  const routes: Routes = new Map();
  for (const repository of repositories) {
    const { fetch, push } = repository.ways;
    for (const bare of spellingsOf(repository, remotes)) {
      for (const ending of ["", ".git"]) {
        for (const longer of NAME_CHARACTERS.map((character) => bare + ending + character)) {
          // probe git-neighbours-kept: false
          if (!routes.has(longer)) routes.set(longer, undefined);
        }
        const [from, to] = [fetch, push].map(({ remote }) => withoutEnding(remote.url) + ending);
        routes.set(bare + ending, { fetch: from ?? "", push: to ?? "" });
      }
    }
  }
  return routes;
}

/**
 * Those routes, made to hold against the user's own rewrites. They have to stand before the user's: git rewrites a URL
 * once, by the longest match and among equals by the first, and for a push it prefers any `pushInsteadOf`.
 */
function routesBefore(users: GitSource["items"], routes: Routes): GitEntry[] {
  const all = rewritesIn(entriesIn(users));
  const certain = rewritesIn(users.filter((item): item is GitEntry => !isSource(item)));
  const routed = [...routes].flatMap(([from, route]) => {
    // A short name of the user's, such as `work:`, is one more spelling.
    const short = all.flatMap((each) => (from.startsWith(each.to) ? each.from + from.slice(each.to.length) : []));
    return [from, ...short].map((spelling) => ({ spelling, route }));
  });
  // Keeping a neighbour from a route must not undo what the user makes of it.
  const routedSpellings = new Set(routed.flatMap(({ spelling, route }) => (route ? spelling : [])));
  return routed.flatMap(({ spelling, route }) => {
    if (!route && routedSpellings.has(spelling)) return [];
    return entriesFor(spelling, route ?? destinationsOf(spelling, certain));
  });
}

function entriesFor(spelling: string, { fetch, push }: Destinations): GitEntry[] {
  return [
    { key: `url.${fetch}.insteadof`, value: spelling },
    { key: `url.${push}.pushinsteadof`, value: spelling },
  ];
}

/** Without their `.git`. The workspace may name the repository with another user or ssh port than the usual ones. */
function spellingsOf({ url, ways }: Repository, remotes: string[]): string[] {
  const known = [parseRemote(url) ?? [], ways.fetch.remote, ways.push.remote].flat();
  const usual = known.flatMap((remote) => {
    const [host, name] = [bracketed(remote.host), repositoryName(remote)];
    const web = remote.transport === "ssh" ? [`https://${host}/${name}`] : [];
    return [remote.url, `git@${host}:${name}`, `ssh://git@${host}/${name}`, ...web];
  });
  const used = remotes.filter((text) => {
    const remote = PLAIN_URL.test(text) && parseRemote(text);
    return remote && known.some((each) => isSameRepository(each, remote));
  });
  return [...new Set([...usual, ...used.slice(0, MOST_SPELLINGS)].map(withoutEnding))];
}
