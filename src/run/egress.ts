import type { InjectedApi } from "../contract/run.js";
import type { Endpoint } from "../helper/questions.js";
import type { Proxy } from "../net/proxy.js";
import { readRepositoryConfig, repositoryAt } from "../policy/git/repositories.js";
import type { Site } from "../policy/site.js";
import { needsProxy, type RunSpec } from "../policy/spec.js";
import type { CageContext } from "./context.js";
import type { Denials } from "./denials.js";

/** One run's way out, if it has one that is neither closed nor open. */
export async function openProxy(
  { resolveHost }: CageContext,
  spec: RunSpec,
  denials: Denials,
): Promise<Proxy | undefined> {
  if (!needsProxy(spec)) return undefined;
  const { network, injections, settings } = spec;
  const { startProxy } = await import("../net/proxy.js");
  return startProxy({
    hosts: network.mode === "allow" ? network.hosts : [],
    injections,
    git: settings.git.map((repository) => ({ ...repository, token: settings.hostEnv[repository.tokenEnv] ?? "" })),
    hostEnv: settings.hostEnv,
    tunnel: network.mode === "allow",
    resolveHost,
    onDenial: (refused) => denials.hear({ ...refused, count: 1 }),
    remedyFor: (refused) => denials.explain([{ ...refused, count: 1 }])[0]?.remedy.text,
  });
}

/** The ports of this machine that the command may connect to, though they are not its own. */
export function endpointsOf(proxy: Proxy | undefined): Endpoint[] {
  return proxy ? [{ address: "127.0.0.1", port: proxy.port }, ...proxy.direct] : [];
}

/** The git config that leads the repositories of the `git` setting to the proxy, however the workspace spells them. */
export function gitRoutes(site: Site, proxy: Proxy | undefined): string {
  if (!proxy || site.settings.git.length === 0) return "";
  const { workspace } = site.roots;
  const settings = workspace ? readRepositoryConfig(site, repositoryAt(site, workspace)).settings : [];
  return proxy.gitConfig(settings.filter(({ key }) => /^remote\..*\.(push)?url$/.test(key)).map(({ value }) => value));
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
