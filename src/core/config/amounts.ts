export type AmountKind = "time" | "size" | "percent" | "count";

/** Names as they are printed, largest first, then what else people write. */
const UNITS: Record<AmountKind, [name: string, factor: number, spellings: RegExp][]> = {
  time: [
    ["d", 86_400_000, /^(d|days?)$/],
    ["h", 3_600_000, /^(h|hrs?|hours?)$/],
    ["m", 60_000, /^(m|mins?|minutes?)$/],
    ["s", 1000, /^(s|secs?|seconds?)$/],
    ["ms", 1, /^(ms|msecs?|milliseconds?)$/],
  ],
  size: [
    ["TiB", 2 ** 40, /^(t|tib?|tebibytes?)$/],
    ["TB", 1e12, /^(tb|terabytes?)$/],
    ["GiB", 2 ** 30, /^(g|gib?|gibibytes?)$/],
    ["GB", 1e9, /^(gb|gigabytes?)$/],
    ["MiB", 2 ** 20, /^(m|mib?|mebibytes?)$/],
    ["MB", 1e6, /^(mb|megabytes?)$/],
    ["KiB", 2 ** 10, /^(k|kib?|kibibytes?)$/],
    ["kB", 1e3, /^(kb|kilobytes?)$/],
    ["B", 1, /^(b|bytes?)$/],
  ],
  percent: [["%", 1, /^(%|percent)$/]],
  count: [["", 1, /^$/]],
};

/** Milliseconds, bytes, percent or a count from text such as `10 min`, `1h30m` or `5 MB`; undefined if it is none. */
export function parseAmount(text: string, kind: AmountKind): number | undefined {
  if (text.length > 60) return undefined;
  const spelling = text.trim().toLowerCase();
  const terms = [...spelling.matchAll(/(\d+(?:\.\d+)?|\.\d+)\s*([a-z%]*)\s*/gy)];
  if (terms.length === 0 || terms.map(([term]) => term).join("") !== spelling) return undefined;
  if (terms.length > 1 && kind !== "time") return undefined;
  let total = 0;
  for (const [, number, unit = ""] of terms) {
    const factor = UNITS[kind].find(([, , spellings]) => spellings.test(unit))?.[1];
    if (factor === undefined) return undefined;
    total += Number(number) * factor;
  }
  return kind === "time" || kind === "size" ? Math.round(total) : total;
}

/** The amount in the largest unit that divides it. */
export function formatAmount(amount: number, kind: AmountKind): string {
  const [name, factor] = UNITS[kind].find(([, each]) => amount % each === 0) ?? ["", 1];
  return `${amount / factor}${name}`;
}
