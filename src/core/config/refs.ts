const FORBIDDEN = /[^!-~\x80-\uffff]|[~^:?*[\\]|\.\.|@\{|\/\/|\/\.|\.lock(\/|$)|[/.]$/;

/** Whether git would take this as the full name of a ref (git-check-ref-format). No such name is a path to another. */
export function isRefName(name: string): boolean {
  return name.startsWith("refs/") && !FORBIDDEN.test(name);
}

/** As in a refspec, a pattern has at most one `*`, which stands for any text, slashes included. */
export function matchesRef(pattern: string, ref: string): boolean {
  const [before = "", after] = pattern.split("*");
  if (after === undefined) return ref === pattern;
  return ref.length >= before.length + after.length && ref.startsWith(before) && ref.endsWith(after);
}
