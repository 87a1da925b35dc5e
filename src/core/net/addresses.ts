import { BlockList, isIP } from "node:net";
import { networkInterfaces } from "node:os";
import { canonicalHost } from "../config/hosts.js";

/** Only a `public` address is opened by a name alone. */
export type AddressClass =
  "public" | "loopback" | "link-local" | "private" | "unspecified" | "multicast" | "reserved" | "this-machine";

/** The first range that holds an address decides. */
const RANGES: readonly (readonly [string, AddressClass])[] = [
  ["0.0.0.0/8", "unspecified"], // Linux connects these to loopback
  ["10.0.0.0/8", "private"],
  ["100.64.0.0/10", "private"], // carrier-grade NAT, and mesh VPNs
  ["127.0.0.0/8", "loopback"],
  ["168.63.129.16/32", "private"], // Azure's host agent
  ["169.254.0.0/16", "link-local"], // cloud metadata
  ["172.16.0.0/12", "private"],
  ["192.0.0.0/24", "reserved"],
  ["192.168.0.0/16", "private"],
  ["198.18.0.0/15", "reserved"],
  ["224.0.0.0/4", "multicast"],
  ["240.0.0.0/4", "reserved"],
  ["0.0.0.0/0", "public"],
  ["::/128", "unspecified"],
  ["::1/128", "loopback"],
  ["64:ff9b:1::/48", "private"], // a site's own NAT64
  ["2001::/32", "reserved"], // Teredo
  ["2000::/3", "public"],
  ["fc00::/7", "private"],
  ["fe80::/10", "link-local"],
  ["fec0::/10", "private"],
  ["ff00::/8", "multicast"],
];

/** IPv6 ranges that lead to an IPv4 address, and the 16-bit group at which it starts. */
const TRANSLATED = [
  ["64:ff9b::/96", 6], // NAT64
  ["2002::/16", 1], // 6to4
] as const;

/** What kind of place an address leads to. `own` are this machine's addresses. What is no address is `reserved`. */
export function classifyAddress(text: string, own: readonly string[] = []): AddressClass {
  const address = canonicalAddress(text);
  if (address === undefined) return "reserved";
  const destination = translate(address);
  const kind = RANGES.find(([range]) => inRange(destination, range))?.[1] ?? "reserved";
  const isOwn = own.map(canonicalAddress).some((mine) => mine === address || mine === destination);
  return kind === "public" && isOwn ? "this-machine" : kind;
}

/** An IP address in the form of `HostRule.host`: shortest, without a zone, and IPv4 if it was IPv4-mapped. */
export function canonicalAddress(text: string): string | undefined {
  const family = isIP(text);
  return family === 0 ? undefined : canonicalHost(family === 6 ? `[${text.replace(/%.*/, "")}]` : text);
}

/** For a canonical host. Unlike the class, this does not look through translation: the packets stay on this machine. */
export function isLoopback(host: string): boolean {
  return host === "::1" || (isIP(host) === 4 && host.startsWith("127."));
}

/** Whether a canonical address lies in a range such as `10.0.0.0/8`. Nothing lies in a malformed one. */
export function inRange(address: string, range: string): boolean {
  const [, text = "", length] = /^(.+)\/(\d+)$/.exec(range) ?? [];
  const base = canonicalAddress(text);
  if (base === undefined || isIP(base) !== isIP(address)) return false;
  const [family, bits] = isIP(base) === 4 ? (["ipv4", 32] as const) : (["ipv6", 128] as const);
  if (Number(length) > bits) return false;
  const list = new BlockList();
  list.addSubnet(base, Number(length), family);
  return list.check(address, family);
}

/** This machine's, as they are now: a laptop's change during a run. */
export function ownAddresses(): string[] {
  return Object.values(networkInterfaces()).flatMap((entries = []) => entries.map(({ address }) => address));
}

function translate(address: string): string {
  const start = TRANSLATED.find(([range]) => inRange(address, range))?.[1];
  if (start === undefined) return address;
  const [head = [], tail = []] = address.split("::").map((side) => side.split(":").filter(Boolean));
  const groups = [...head, ...Array<string>(8 - head.length - tail.length).fill("0"), ...tail];
  return canonicalAddress(`::ffff:${groups.slice(start, start + 2).join(":")}`) ?? address;
}
