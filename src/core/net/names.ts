import { lookup } from "node:dns/promises";
import { isAddress } from "../config/hosts.js";
import type { Resolver } from "../contract/config.js";
import { canonicalAddress } from "./addresses.js";
import { Refusal } from "./target.js";

/** A look-up cannot be cancelled, and takes a thread from the pool that the whole process shares. */
const MAX_PENDING = 64;

/** Gives a host's canonical addresses, at least one. Requests for one name share a look-up; nothing is cached. */
export function createResolver(resolveHost: Resolver = systemResolver): Resolver {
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
