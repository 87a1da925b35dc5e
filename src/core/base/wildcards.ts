/** Matches the whole of a name or a key against any of these patterns, in which `*` stands for any text. Paths take picomatch. */
export function wildcardPattern(patterns: string[]): RegExp {
  const sources = patterns.map((pattern) => pattern.replace(/[\\^$.+?()[\]{}|]/g, "\\$&").replace(/\*+/g, ".*"));
  return new RegExp(`^(?:${sources.join("|") || "(?!)"})$`, "s");
}

/** The glob for picomatch that matches this path alone. */
export function literalGlob(path: string): string {
  return path.replace(/[\\*?[\]{}()!+@|"]/g, "\\$&");
}
