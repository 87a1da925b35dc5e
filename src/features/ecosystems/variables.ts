import { isWithinAny } from "../../core/base/paths.js";
import type { Network } from "../../core/contract/settings.js";
import { Allowlist } from "../../core/net/allowlist.js";
import { hasRuleFor } from "../../core/policy/environment.js";
import type { PlannedRun } from "../../core/run/feature.js";
import type { InUse } from "./caches.js";
import type { EcosystemVariable } from "./schema.js";

type Variables = Record<string, string>;
type Values = Record<string, string | undefined>;

const QUOTING = {
  // Commas and bars separate the entries of a list.
  url: (path: string) => path.split("/").map(encodeURIComponent).join("/"),
  // The JVM splits at spaces outside quotes, and knows no escapes.
  jvm: (path: string) => (/[\s'"]/.test(path) ? `"${path.replaceAll('"', `"'"'"`)}"` : path),
};

/** The run's environment with the ecosystems' variables. A value that is there stays, and a list gains their entries at its front. */
export function withEcosystems(run: PlannedRun, ecosystems: InUse[]): Variables {
  const { plan } = run;
  const { site } = run.policy;
  const { home, tmp } = run.directories;
  const sockets = site.settings.unixSockets === "own" ? tmp : undefined;
  const env = { ...run.env };
  const isReadable = (path: string): boolean => path.startsWith("/") && hasRuleFor(plan, site.disk.trace(path).real);
  for (const { data, place, cache } of ecosystems) {
    for (const { name, ifReadable } of data.pass ?? []) {
      const value = site.settings.hostEnv[name];
      if (value && (!ifReadable || isReadable(`${value}/${ifReadable}`))) env[name] ??= value;
    }
    // A cache in the project is the run's to write, so the tool uses it as it does outside.
    const naming = data.places?.find((each) => site.settings.hostEnv[each.slice(1)] === place && /^\$\w+$/.test(each));
    if (naming && place && isWithinAny(place, site.trees)) env[naming.slice(1)] ??= place;
    for (const variable of data.variables ?? []) {
      const value = fill(variable, { home, tmp, sockets, cache });
      if (value !== undefined) env[variable.name] = combine(variable, value, env[variable.name], plan.network);
    }
  }
  return env;
}

/** Undefined if a placeholder has no value in this run. */
function fill({ value, quoting }: EcosystemVariable, values: Values): string | undefined {
  const placeholder = /\{(\w+)\}/g;
  if ([...value.matchAll(placeholder)].some(([, name = ""]) => values[name] === undefined)) return undefined;
  const quote = quoting ? QUOTING[quoting] : String;
  return value.replace(placeholder, (_, name: string) => quote(values[name] ?? ""));
}

function combine({ list }: EcosystemVariable, own: string, given: string | undefined, network: Network): string {
  // An empty value is the way to do without.
  if (!list || given === "") return given ?? own;
  const others = given ?? list.default;
  if (others === undefined) return own;
  const [first = "", ...rest] = others.split(list.separator);
  if (!list.fallback || !canReach(network, first)) return own + list.separator + others;
  return [first + list.fallback + own, ...rest].join(list.separator);
}

function canReach(network: Network, url: string): boolean {
  const hostname = URL.canParse(url) ? new URL(url).hostname : "";
  if (hostname === "" || network.mode !== "allow") return hostname !== "" && network.mode === "open";
  return new Allowlist(network.hosts).hasOnSomePort(hostname);
}
