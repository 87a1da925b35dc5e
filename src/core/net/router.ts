import { lookup } from "node:dns/promises";
import { setTimeout as sleep } from "node:timers/promises";
import { formatEndpoint, isAddress } from "../config/hosts.js";
import type { Resolver } from "../contract/config.js";
import { canonicalAddress, classifyAddress, isLoopback, ownAddresses } from "./addresses.js";
import type { Allowlist } from "./allowlist.js";
import type { Ledger } from "./ledger.js";
import { endpointOf, Refusal, type Target } from "./target.js";
import { createTlsStarter, type TlsStarter } from "./tls.js";
import { readUpstreams, type Upstream } from "./upstream.js";

/** Behind a proxy, outside names often do not resolve at all, or only after the resolver's own long timeout. */
const PROXIED_LOOKUP_MS = 2000;
/** A look-up cannot be cancelled, and takes a thread from the pool that the whole process shares. */
const MAX_PENDING = 64;

/** How to reach a target. Whoever follows it connects to these addresses, and resolves nothing again. */
export interface Route {
  target: Target;
  /** The upstream proxy's, if there is one. */
  addresses: string[];
  upstream: Upstream | undefined;
  startTls: TlsStarter;
  /** How long a handshake may take, where that is shorter than usual. */
  connectMs?: number;
}

export interface Router {
  /** For a target that the command chose. Rejects with a `Refusal`, and notes either outcome. */
  checked(target: Target, hosts: Allowlist, ledger: Ledger): Promise<Route>;
  /** For a target that the config chose, which may be anywhere. */
  trusted(target: Target): Promise<Route>;
}

export function createRouter(hostEnv: Record<string, string>, resolveHost?: Resolver): Router {
  const upstreamFor = readUpstreams(hostEnv);
  const resolve = createResolver(resolveHost);
  const startTls = createTlsStarter(hostEnv);

  async function locate(target: Target): Promise<{ found: string[]; upstream?: Upstream }> {
    const upstream = upstreamFor(target);
    if (!upstream) return { found: await resolve(target.host) };
    const timeUp = sleep(PROXIED_LOOKUP_MS, [], { ref: false });
    const found = await Promise.race([resolve(target.host).catch(asUnknown), timeUp]);
    // An upstream proxy's loopback is another machine's.
    return found.some(isLoopback) ? { found } : { found, upstream };
  }

  async function route(target: Target, addresses: string[], upstream: Upstream | undefined): Promise<Route> {
    return { target, upstream, startTls, addresses: upstream ? await resolve(upstream.target.host) : addresses };
  }

  return {
    async checked(target, hosts, ledger) {
      // Before any look-up, since a name alone can carry data to a DNS server.
      // probe host-allowlist: false
      if (!hosts.has(target.host, target.port)) await approveHost(target, hosts, ledger);
      const { found, upstream } = await locate(target);
      const own = ownAddresses();
      // probe private-addresses-refused: () => true
      const isPublic = (address: string): boolean => classifyAddress(address, own) === "public";
      const isOpen = (address: string): boolean => hosts.has(address, target.port) || isPublic(address);
      for (const address of found) {
        // An upstream proxy picks the address itself, so there all of them must pass.
        const mayBeUsed = upstream !== undefined || !found.some(isOpen);
        if (mayBeUsed && !isOpen(address)) await approveAddress(target, address, hosts, ledger);
      }
      ledger.allow(endpointOf(target));
      // probe checked-address-dialled: found
      const open = found.filter(isOpen);
      return route(target, open, upstream);
    },
    async trusted(target) {
      const { found, upstream } = await locate(target);
      return route(target, found, upstream);
    },
  };
}

/** Gives a host's canonical addresses, at least one. Requests for one name share a look-up; nothing is cached. */
function createResolver(resolveHost: Resolver = systemResolver): Resolver {
  const pending = new Map<string, Promise<string[]>>();
  const resolve = async (name: string): Promise<string[]> => {
    const addresses = (await resolveHost(name)).flatMap((address) => canonicalAddress(address) ?? []);
    if (addresses.length === 0) throw new Refusal(502, `${name} has no address.`);
    return [...new Set(addresses)];
  };
  return async (host) => {
    if (isAddress(host)) return [host];
    if (host === "localhost") return ["127.0.0.1", "::1"];
    if (!pending.has(host) && pending.size >= MAX_PENDING)
      throw new Refusal(503, "Too many names are being looked up.");
    const answer = pending.get(host) ?? resolve(host).finally(() => pending.delete(host));
    pending.set(host, answer);
    return answer;
  };
}

async function systemResolver(name: string): Promise<string[]> {
  return (await lookup(name, { all: true })).map(({ address }) => address);
}

function asUnknown(error: unknown): string[] {
  if (error instanceof Refusal && error.status === 503) throw error;
  return [];
}

/** Resolves if the host is approved, and else rejects with its refusal. */
async function approveHost(target: Target, hosts: Allowlist, ledger: Ledger): Promise<void> {
  const endpoint = endpointOf(target.host === "localhost" ? { ...target, host: "127.0.0.1" } : target);
  const refused = { operation: "connect", target: endpoint, rule: "host-not-allowed" };
  // The user may have listed it while the question was open.
  if ((await hosts.ask(refused, endpoint)) || hosts.has(target.host, target.port)) return;
  const remedy = "The user can add it with --allow-host or network.allow.";
  throw ledger.refuse(refused, `${endpoint} is not allowed in this cage.`, remedy);
}

/** A question of its own: whoever approved a name did not know that it leads inside. */
async function approveAddress(target: Target, address: string, hosts: Allowlist, ledger: Ledger): Promise<void> {
  const endpoint = endpointOf(target);
  const entry = formatEndpoint(address, target.port);
  const refused = { operation: "connect", target: `${endpoint} (${entry})`, rule: "private-address" };
  if ((await hosts.ask(refused, entry)) || hosts.has(address, target.port)) return;
  const remedy = "The user can list that address as well.";
  throw ledger.refuse(refused, `${endpoint} leads to an address that is not public.`, remedy);
}
