import { isRecord } from "../base/objects.js";
import { unknownKeyHint } from "../base/suggest.js";
import { throwProblems } from "../contract/errors.js";
import type { Limits, LimitsConfig, Settings } from "../contract/settings.js";
import { Findings, shown } from "./findings.js";

interface Range {
  kind: AmountKind;
  least: number;
  most: number;
  example: string;
  /** Why less will not do, where that is not plain. */
  why?: string;
}

// Timers count milliseconds in 31 bits, which is a little over 24 days.
const LONGEST = 24 * 86_400_000;
const LARGEST = 2 ** 50;
const SMALLEST_PROGRAM = 4 * 2 ** 20;

const RANGES: Record<keyof Limits, Range> = {
  timeout: { kind: "time", least: 1, most: LONGEST, example: "30s" },
  output: { kind: "size", least: 1, most: LARGEST, example: "16MiB" },
  cpuTime: { kind: "time", least: 1000, most: LONGEST, example: "60s", why: "the kernel counts whole seconds" },
  addressSpace: { kind: "size", least: SMALLEST_PROGRAM, most: LARGEST, example: "2GiB" },
  fileSize: { kind: "size", least: 1, most: LARGEST, example: "1GiB" },
  openFiles: { kind: "count", least: 8, most: 2 ** 30, example: "4096" },
  disk: { kind: "size", least: 2 ** 20, most: LARGEST, example: "2GiB" },
  requests: { kind: "count", least: 1, most: 2 ** 30, example: "200" },
  memory: { kind: "size", least: SMALLEST_PROGRAM, most: LARGEST, example: "2GiB" },
  tasks: { kind: "count", least: 8, most: 2 ** 22, example: "512", why: "up to 5 tasks are the cage's own" },
  cpuQuota: { kind: "percent", least: 1, most: 1_000_000, example: "200%" },
};

const QUOTAS = ["memory", "tasks", "cpuQuota"];

type AmountKind = "time" | "size" | "percent" | "count";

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

/** The limits of one run: the cage's, with that run's own in their place. */
export function resolveLimits(settings: Settings, overrides: LimitsConfig | undefined): Limits {
  if (overrides === undefined) return settings.limits;
  const findings = new Findings();
  if (!isRecord(overrides)) {
    findings.refuse(["limits"], `must be an object such as { timeout: "30s" }, not ${shown(overrides)}.`);
    throwProblems(findings.problems);
  }
  const limits = applyLimits(settings, overrides, findings);
  throwProblems(findings.problems);
  return limits;
}

export function applyLimits(
  { profile, traits, scope, limits: base }: Pick<Settings, "profile" | "traits" | "scope" | "limits">,
  overrides: LimitsConfig,
  findings: Findings,
): Limits {
  const limits = { ...base };
  for (const [name, value] of Object.entries(overrides) as [keyof Limits, unknown][]) {
    const key = ["limits", name];
    if (!Object.hasOwn(RANGES, name)) {
      findings.refuse(key, `is not a limit. ${unknownKeyHint(name, Object.keys(RANGES))}`);
    } else if (value === "none") {
      delete limits[name];
    } else if (value !== undefined) {
      const amount = readLimit(name, value, findings);
      // probe address-space-config: false
      if (name === "addressSpace" && traits.runsTools) {
        const cause = "compilers and runtimes reserve far more address space than they use";
        findings.refuse(key, `works only in the text profile, not in ${profile}: ${cause}. Use limits.memory.`);
      } else if (scope === "off" && QUOTAS.includes(name)) {
        const scopes = name === "cpuQuota" ? '"required"' : '"required" or, without systemd, to "watch"';
        findings.refuse(key, `needs a systemd scope, but scope is "off". Set scope to ${scopes}, or remove it.`);
      } else if (scope === "watch" && name === "cpuQuota") {
        findings.refuse(key, 'needs a systemd scope, but scope is "watch". Use limits.cpuTime, or remove it.');
      } else if (amount !== undefined) {
        limits[name] = amount;
      }
    }
  }
  return limits;
}

/** A limit as a config would spell it. */
export function formatLimit(name: keyof Limits, amount: number): string {
  return formatAmount(amount, RANGES[name].kind);
}

function readLimit(name: keyof Limits, value: unknown, findings: Findings): number | undefined {
  const key = ["limits", name];
  const { kind, least, most, example, why } = RANGES[name];
  const bare = typeof value === "number" ? findings.isFromFile(key) : /^\s*\d+(\.\d+)?\s*$/.test(String(value));
  if (bare && kind !== "count") {
    return findings.refuse(key, `has no unit, so ${shown(value)} is ambiguous. Add one, as in "${example}".`);
  }
  const amount = typeof value === "string" ? parseAmount(value, kind) : value;
  if (typeof amount !== "number" || Number.isNaN(amount)) {
    return findings.refuse(key, `must be a ${kind} such as "${example}", or "none", not ${shown(value)}.`);
  }
  if (amount < least || amount > most) {
    const range = `from ${formatAmount(least, kind)} to ${formatAmount(most, kind)}`;
    const cause = why && amount < least ? `: ${why}` : "";
    return findings.refuse(key, `must be ${range}, not ${shown(value)}${cause}. For no limit, write "none".`);
  }
  if (kind === "time") return Math.ceil(amount);
  return Number.isInteger(amount) ? amount : findings.refuse(key, `must be a whole number, not ${shown(value)}.`);
}

/** Milliseconds, bytes, percent or a count from text such as `10 min`, `1h30m` or `5 MB`; undefined if it is none. */
function parseAmount(text: string, kind: AmountKind): number | undefined {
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
function formatAmount(amount: number, kind: AmountKind): string {
  const [name, factor] = UNITS[kind].find(([, each]) => amount % each === 0) ?? ["", 1];
  return `${amount / factor}${name}`;
}
