// What this machine's own settings say about names.
import { hostname } from "node:os";
import { canonicalHost, isAddress } from "../../config/hosts.js";
import { readStart } from "../../fs/read.js";
import { canonicalAddress, ownAddresses } from "../addresses.js";

/** A hosts file that blocks advertisers has megabytes, after the lines that matter. */
const HOSTS_BYTES = 65_536;

/** The names that a hosts file gives to a canonical address. A client that finds its name there asks no resolver. */
export function namesInHostsFile(file: string, address: string): string[] {
  const lines = (readStart(file, HOSTS_BYTES)?.toString("latin1") ?? "").split("\n");
  return lines.flatMap((line) => {
    const [first = "", ...names] = line.replace(/#.*/, "").trim().split(/\s+/);
    if (canonicalAddress(first) !== address) return [];
    return names.flatMap((name) => canonicalHost(name) ?? []).filter((name) => !isAddress(name));
  });
}

/** Programs bind their servers to such a name, and look for them there. */
export function namesThisMachine(name: string): boolean {
  return name === "localhost" || name.endsWith(".localhost") || name === hostname().toLowerCase();
}

/**
 * Under `AI_ADDRCONFIG`, glibc then asks for IPv6 addresses alone. With loopback alone it asks for both kinds, and a
 * second address would only have each refused connection tried twice.
 */
export function hasOnlyIpv6(): boolean {
  const others = ownAddresses().filter((address) => address !== "127.0.0.1" && address !== "::1");
  return others.length > 0 && others.every((address) => address.includes(":"));
}
