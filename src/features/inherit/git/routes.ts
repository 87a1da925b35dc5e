import { isSameRepository, parseRemote, repositoryName, withoutEnding } from "../../../core/config/git-url.js";
import { bracketed } from "../../../core/config/hosts.js";
import { formatGitConfig, parseGitConfig, type GitEntry } from "../../../core/git/config-file.js";
import { destinationsOf, REWRITE, rewritesIn, type Destinations } from "../../../core/git/url-rewrites.js";
import type { Repository } from "../../../core/net/git/repository.js";
import { remoteUrls } from "../../../core/policy/git/remotes.js";
import { entriesIn, isSource, type GitSource } from "../../../core/policy/git/user-sources.js";
import type { PlannedRun } from "../../../core/run/feature.js";

/** What a forge allows in a repository's name. */
const NAME_CHARACTERS = [..."abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_."];
const MOST_SPELLINGS = 4;
/** Leaves out a password, and whatever would need quoting. */
const PLAIN_URL = /^(?!.*\/\/[^/]*:[^/]*@)[\w.~%+@:/[\]-]+$/;

/**
 * The git config that turns each spelling of a listed repository into the forge's URL that the proxy serves.
 *
 * git replaces the longest `insteadOf` that a URL starts with, so one for `app` would take `app-two` along. Each name
 * that is one character longer is therefore rewritten to itself.
 */
export function routesToProxy({ policy: { site }, proxy }: PlannedRun): string {
  if (!proxy?.forges) return "";
  const remotes = remoteUrls(site);
  const routes = new Map<string, Destinations | undefined>();
  for (const repository of proxy.forges.repositories) {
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
  const local = `http.http://127.0.0.1:${proxy.port}/`;
  return formatGitConfig([
    { key: `${local}.extraheader`, value: proxy.forges.header },
    { key: `${local}.proxy`, value: "" },
    ...[...routes].flatMap(([spelling, route]) =>
      route ? entriesFor(spelling, route) : { key: `url.${spelling}.insteadof`, value: spelling },
    ),
  ]);
}

/**
 * Those routes, made to hold against the user's own rewrites. They have to stand before the user's: git rewrites a URL
 * once, by the longest match and among equals by the first, and for a push it prefers any `pushInsteadOf`.
 */
export function routesBefore(users: GitSource["items"], routes: string): GitEntry[] {
  const { entries } = parseGitConfig(routes);
  const all = rewritesIn(entriesIn(users));
  const certain = rewritesIn(users.filter((item): item is GitEntry => !isSource(item)));
  const own = rewritesIn(entries);
  // A neighbour has no rewrite for a push yet.
  const pushed = new Map(own.flatMap(({ from, to, kind }) => (kind === "insteadof" ? [] : [[from, to]])));
  const routed = own.flatMap(({ from, to, kind }) => {
    if (kind !== "insteadof") return [];
    const push = pushed.get(from);
    // A short name of the user's, such as `work:`, is one more spelling.
    const short = all.flatMap((each) => (from.startsWith(each.to) ? each.from + from.slice(each.to.length) : []));
    return [from, ...short].map((spelling) => ({ spelling, route: push ? { fetch: to, push } : undefined }));
  });
  // Keeping a neighbour from a route must not undo what the user makes of it.
  const routedSpellings = new Set(routed.flatMap(({ spelling, route }) => (route ? spelling : [])));
  const rewrites = routed.flatMap(({ spelling, route }) => {
    if (!route && routedSpellings.has(spelling)) return [];
    return entriesFor(spelling, route ?? destinationsOf(spelling, certain));
  });
  return [...entries.filter(({ key }) => !REWRITE.test(key)), ...rewrites];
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
