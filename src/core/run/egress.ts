import type { InjectedApi } from "../contract/run.js";
import type { Endpoint } from "../helper/questions.js";
import type { Proxy, ProxyOptions } from "../net/proxy/proxy.js";
import { standByAsProxy } from "../net/proxy/standby.js";
import type { Site } from "../policy/site.js";
import { needsProxy, type RunSpec } from "../policy/spec.js";
import type { Allowances } from "./allowances.js";
import type { Run } from "./context.js";
import type { Denials } from "./denials.js";

/** One run's way out, unless its network is open, or closed for good. */
export async function openProxy(
  { context: { resolveHost }, spec, limit }: Run,
  hasBroker: boolean,
  {
    denials,
    allowances,
    keeper,
    site,
  }: { denials: Denials; allowances: Allowances; keeper: number | undefined; site: Site },
): Promise<Proxy | undefined> {
  const { network, injections, settings } = spec;
  const options: ProxyOptions = {
    hosts: network.mode === "allow" ? network.hosts : [],
    injections,
    requests: { most: spec.limits.requests, onSpent: (underWay) => limit.reached("request-limit", underWay) },
    git: settings.git.length > 0 ? site : undefined,
    hostEnv: settings.hostEnv,
    tunnel: network.mode !== "open",
    resolveHost,
    keeper,
    onDenial: (refused) => denials.record({ ...refused, count: 1 }),
    remedyFor: (refused) => denials.explain([{ ...refused, count: 1 }])[0]?.remedy.text,
    ...allowances.approvals,
  };
  if (needsProxy(spec)) {
    const { startProxy } = await import("../net/proxy/proxy.js");
    return startProxy(options);
  }
  return whyNoMoreHosts(spec, hasBroker) ? undefined : standByAsProxy(options);
}

/** Why the run cannot be given hosts while it lasts, if it cannot. */
export function whyNoMoreHosts(spec: RunSpec, hasBroker: boolean): string | undefined {
  const { network, settings } = spec;
  if (network.mode === "open") return "its network is open already";
  if (network.mode === "allow") return undefined;
  if (!hasBroker) return "it has no broker, so its network stays closed";
  if (!settings.traits.runsTools)
    return `a ${settings.profile} run without hosts has no proxy. Start it with --allow-host`;
  const own = variablesNamed(spec).find((name) => /^(https?|all)_proxy$/i.test(name));
  return own && `it was given its own ${own}. Start it without that variable`;
}

/** The proxy's variables. Under a closed network, a list of exemptions that the user gave stands. */
export function proxyVariablesFor(spec: RunSpec, proxy: Proxy | undefined): Record<string, string> {
  const exempts = (name: string): boolean => /^no_proxy$/i.test(name);
  const yields = spec.network.mode === "none" && variablesNamed(spec).some(exempts);
  return Object.fromEntries(Object.entries(proxy?.env ?? {}).filter(([name]) => !(yields && exempts(name))));
}

function variablesNamed({ env, settings }: RunSpec): string[] {
  const passed = settings.env.pass.filter((name) => Object.hasOwn(settings.hostEnv, name));
  return [...passed, ...Object.keys({ ...settings.env.set, ...env })];
}

/** The ports of this machine that the command may connect to, though they are not its own. */
export function endpointsOf(proxy: Proxy | undefined): Endpoint[] {
  return proxy ? [{ address: "127.0.0.1", port: proxy.port }, ...proxy.direct] : [];
}

/** What stands in for the request's injections, in their order. */
export function requestedApis({ injections }: RunSpec, proxy: Proxy | undefined): InjectedApi[] {
  return proxy?.apis.filter((_, at) => !injections[at]?.variables) ?? [];
}

/** The placeholders and local URLs for the config's own injections. */
export function injectedVariables({ injections }: RunSpec, proxy: Proxy | undefined): Record<string, string> {
  const env: Record<string, string> = {};
  for (const [at, { placeholder, baseUrl }] of (proxy?.apis ?? []).entries()) {
    const variables = injections[at]?.variables;
    if (variables) Object.assign(env, { [variables.keyEnv]: placeholder, [variables.baseUrlEnv]: baseUrl });
  }
  return env;
}
