import type { GitEntry } from "./config-file.js";

/** One `url.TO.insteadOf = FROM`. */
export interface Rewrite {
  from: string;
  to: string;
  /** `insteadof` or `pushinsteadof`. */
  kind: string;
}

/** Where git goes for one URL. */
export interface Destinations {
  fetch: string;
  push: string;
}

const REWRITE = /^url\.(.*)\.((?:push)?insteadof)$/s;

export function rewritesIn(entries: GitEntry[]): Rewrite[] {
  return entries.flatMap(({ key, value }) => {
    const [, to, kind] = REWRITE.exec(key) ?? [];
    return to === undefined || kind === undefined || value === undefined ? [] : { from: value, to, kind };
  });
}

/** git rewrites a URL once, by the longest match and among equals by the first. For a push it prefers any `pushInsteadOf`. */
export function destinationsOf(url: string, rewrites: Rewrite[]): Destinations {
  const fetch = rewritten(url, rewrites, "insteadof") ?? url;
  return { fetch, push: rewritten(url, rewrites, "pushinsteadof") ?? fetch };
}

function rewritten(url: string, rewrites: Rewrite[], kind: string): string | undefined {
  const matching = rewrites.filter((each) => each.kind === kind && url.startsWith(each.from));
  const [longest] = matching.sort((one, other) => other.from.length - one.from.length);
  return longest && longest.to + url.slice(longest.from.length);
}
