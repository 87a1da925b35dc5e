import { parseGitConfig, type GitEntry } from "../../../core/git/config-file.js";
import { entriesIn, isSource, type GitSource } from "../../../core/policy/git/user-sources.js";
import { readRepositoryConfig, repositoryAt } from "../../../core/policy/git/repositories.js";
import type { PlannedRun } from "../../../core/run/feature.js";

interface Rewrite {
  from: string;
  to: string;
  /** `insteadof` or `pushinsteadof`. */
  kind: string;
}

const REWRITE = /^url\.(.*)\.((?:push)?insteadof)$/s;

/** The git config that leads the repositories of the `git` setting to the proxy, however the workspace spells them. */
export function routesToProxy({ policy: { site }, proxy }: PlannedRun): string {
  if (!proxy || site.settings.git.length === 0) return "";
  const { workspace } = site.roots;
  const settings = workspace ? readRepositoryConfig(site, repositoryAt(site, workspace)).settings : [];
  return proxy.gitConfig(settings.filter(({ key }) => /^remote\..*\.(push)?url$/.test(key)).map(({ value }) => value));
}

/**
 * The config that leads repositories to the proxy, made to hold against the user's own rewrites. It has to stand before
 * them: git rewrites a URL once, by the longest match and among equals by the first, and for a push it prefers any
 * `pushInsteadOf`.
 */
export function routesBefore(users: GitSource["items"], routes: string): GitEntry[] {
  const { entries } = parseGitConfig(routes);
  const all = rewritesIn(entriesIn(users));
  if (all.length === 0) return entries;
  const certain = rewritesIn(users.filter((item): item is GitEntry => !isSource(item)));
  const routed = rewritesIn(entries).flatMap(({ from, to }) => {
    // A short name of the user's, such as `work:`, is one more spelling.
    const short = all.flatMap((each) => (from.startsWith(each.to) ? each.from + from.slice(each.to.length) : []));
    return [from, ...short].map((spelling) => ({ spelling, route: from === to ? undefined : to }));
  });
  // A route rewrites each neighbour of its repository to itself, which must not undo what the user makes of that.
  const routedSpellings = new Set(routed.flatMap(({ spelling, route }) => (route ? spelling : [])));
  const rewrites = routed.flatMap(({ spelling, route }) => {
    if (!route && routedSpellings.has(spelling)) return [];
    const fetched = route ?? rewritten(spelling, certain, "insteadof") ?? spelling;
    const pushed = route ?? rewritten(spelling, certain, "pushinsteadof") ?? fetched;
    return [
      { key: `url.${fetched}.insteadof`, value: spelling },
      { key: `url.${pushed}.pushinsteadof`, value: spelling },
    ];
  });
  return [...entries.filter(({ key }) => !REWRITE.test(key)), ...rewrites];
}

function rewritesIn(entries: GitEntry[]): Rewrite[] {
  return entries.flatMap(({ key, value }) => {
    const [, to, kind] = REWRITE.exec(key) ?? [];
    return to === undefined || kind === undefined || value === undefined ? [] : { from: value, to, kind };
  });
}

function rewritten(url: string, rewrites: Rewrite[], kind: string): string | undefined {
  const matching = rewrites.filter((each) => each.kind === kind && url.startsWith(each.from));
  const [longest] = matching.sort((one, other) => other.from.length - one.from.length);
  return longest && longest.to + url.slice(longest.from.length);
}
