import { wildcardPattern } from "../../../core/base/wildcards.js";

/** Matches in either letter case. `*` stands for any text, and a pattern after `!` takes names out again. */
export function matcher(patterns: string[] = []): (key: string) => boolean {
  const compile = (some: string[]): RegExp => new RegExp(wildcardPattern(some), "is");
  const taken = compile(patterns.filter((pattern) => !pattern.startsWith("!")));
  const excepted = compile(patterns.flatMap((pattern) => (pattern.startsWith("!") ? pattern.slice(1) : [])));
  return (key) => taken.test(key) && !excepted.test(key);
}

/** Whether the setting leads the tool to a proxy. Go's `GOPROXY` is a registry. */
export function isProxySetting(words: string): boolean {
  return /(?:^|_)(?:git|no)?prox(?:y|ies)(?:_|$)/.test(words);
}
