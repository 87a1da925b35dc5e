/** Matches the whole of any of these keys, which are separated by white space. `*` stands for any text. */
export function keyPattern(keys: string): RegExp {
  const patterns = keys.trim().replaceAll(".", "\\.").replaceAll("*", ".*").split(/\s+/);
  return new RegExp(`^(?:${patterns.join("|")})$`, "s");
}
