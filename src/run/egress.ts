import { parseHostRule } from "../config/hosts.js";
import { CageError } from "../base/errors.js";
import type { InjectedApi, Injection, RunRequest } from "../contract/run.js";
import type { Network, Settings } from "../contract/settings.js";
import type { Proxy } from "../net/proxy.js";
import type { CageContext } from "./context.js";

/** One run's way out: its network, and the keys that the proxy adds, the request's first. */
export interface Egress {
  network: Network;
  injections: Injection[];
}

export function egressFor(settings: Settings, request: RunRequest): Egress {
  const injections = [
    ...(request.injections ?? []),
    ...settings.inject.map((api) => ({ ...api, key: keyOf(settings, api.keyEnv) })),
  ];
  const { network } = settings;
  const hosts = [...(network.mode === "allow" ? network.hosts : []), ...(request.allowHosts ?? []).map(parseHostRule)];
  const unchanged = network.mode === "open" || hosts.length + injections.length === 0;
  return { network: unchanged ? network : { mode: "allow", hosts }, injections };
}

export async function openProxy(
  { settings, resolveHost }: CageContext,
  { network, injections }: Egress,
): Promise<Proxy | undefined> {
  if (network.mode !== "allow" && injections.length === 0) return undefined;
  const { startProxy } = await import("../net/proxy.js");
  const hosts = network.mode === "allow" ? network.hosts : [];
  return startProxy({ hosts, injections, hostEnv: settings.hostEnv, tunnel: network.mode === "allow", resolveHost });
}

/** The placeholders and local URLs for the config's own injections, which are the last of `apis`. */
export function injectedVariables({ inject }: Settings, apis: InjectedApi[]): Record<string, string> {
  const variables: Record<string, string> = {};
  inject.forEach(({ keyEnv, baseUrlEnv }, index) => {
    const api = apis[apis.length - inject.length + index] as InjectedApi;
    Object.assign(variables, { [keyEnv]: api.placeholder, [baseUrlEnv]: api.baseUrl });
  });
  return variables;
}

function keyOf({ hostEnv }: Settings, name: string): string {
  const key = hostEnv[name]?.trim();
  if (!key)
    throw new CageError(
      "CONFIG_INVALID",
      `inject names the variable ${name}, which is not set. Set it to the API's key, or remove the entry.`,
    );
  return key;
}
