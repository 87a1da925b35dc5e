import type { HostRule } from "../contract/settings.js";

const DEFAULT_PORTS = [443, 80];
const AUTHORITY = /^(\[[^\]]*\]|[^:]*)(?::(.*))?$/s;
const NAME = /^(?=.{1,253}$)[a-z0-9_-]{1,63}(\.[a-z0-9_-]{1,63})*$/;
const IPV4 = /^\d+\.\d+\.\d+\.\d+$/;

/** Reads one entry of `network.allow`. The error for an entry that could have no effect offers the right spelling. */
export function parseHostRule(entry: string): HostRule {
  const text = entry.trim();
  const [, written = "", port] = AUTHORITY.exec(text) ?? [];
  const wildcard = written.startsWith("*.");
  const bare = wildcard ? written.slice(2) : written;
  const suffix = port === undefined ? "" : `:${port}`;
  const host = canonicalHost(bare) ?? "";
  const fault =
    shapeFault(text) ??
    wildcardFault(written, suffix) ??
    portFault(written, port) ??
    (isAddress(host) ? addressFault(host, bare, wildcard, suffix) : nameFault(host, wildcard, suffix));
  if (fault) throw new Error(`${JSON.stringify(entry)} ${fault}`);
  const ports = port === undefined ? [...DEFAULT_PORTS] : [Number(port)];
  if (host === "localhost") return { host: "127.0.0.1", kind: "address", ports };
  const kind = isAddress(host) ? "address" : wildcard ? "subdomains" : "name";
  return { host, kind, ports };
}

/** A URL's host in the form of `HostRule.host`, or undefined if it is none. Entries and requests both pass through here. */
export function canonicalHost(text: string): string | undefined {
  // The URL parser would decode, drop or stop at these, and so read another host than a person does.
  if (/[\s%/\\?#@]/.test(text) || !/^(\[.*\]|[^:]*)$/.test(text)) return undefined;
  const hostname = parsedHostname(text);
  if (hostname.startsWith("[")) return unmapped(hostname.slice(1, -1));
  const name = hostname.replace(/\.$/, "");
  return NAME.test(name) ? name : undefined;
}

/** Whether a canonical host is an IP literal. */
export function isAddress(host: string): boolean {
  return host.includes(":") || IPV4.test(host);
}

/** `host:port`, with brackets around an IPv6 literal. */
export function formatEndpoint(host: string, port: number): string {
  return `${bracketed(host)}:${port}`;
}

function parsedHostname(text: string): string {
  try {
    return new URL(`http://${text}`).hostname;
  } catch {
    return "";
  }
}

/** A rule's host as it is written in `network.allow`. */
export function writtenHost({ host, kind }: HostRule): string {
  return kind === "subdomains" ? `*.${host}` : bracketed(host);
}

export function bracketed(host: string): string {
  return host.includes(":") ? `[${host}]` : host;
}

function unmapped(address: string): string {
  const [, high, low] = /^::ffff:([0-9a-f]+):([0-9a-f]+)$/.exec(address) ?? [];
  if (high === undefined || low === undefined) return address;
  return [high, low].flatMap((group) => [parseInt(group, 16) >> 8, parseInt(group, 16) & 255]).join(".");
}

function shapeFault(text: string): string | undefined {
  if (text === "") return 'is empty. Write a host, such as "api.example.com".';
  if (/[\s,;]/.test(text)) return "has a space or a separator in it. Give each host an entry of its own.";
  if (/^(\d[\d.]*|[[\]\da-f]*:[[\]\da-f]*:[[\]\da-f:]*)\/\d+$/i.test(text)) {
    return "is an address range, and ranges are not supported. List each address.";
  }
  if (/[/\\?#@]/.test(text)) {
    const authority = text.replace(/^([a-z][a-z\d+.-]*:)?\/\//i, "").replace(/[/\\?#].*/, "");
    const host = authority.replace(/.*@/, "").replace(/:(?!\d+$)[^\]]*$/, "");
    return `is a URL or part of one, but only the host and port can be checked. Write "${host || "HOST:PORT"}".`;
  }
  const literal = canonicalHost(`[${text}]`);
  if (literal) return `is an IPv6 address without brackets. Write "${bracketed(literal)}", with any port after it.`;
  if (/^:?\d{1,5}$/.test(text))
    return `is a port without a host. Write "127.0.0.1:${text.replace(":", "")}" or the like.`;
  return undefined;
}

function wildcardFault(written: string, suffix: string): string | undefined {
  if (/^[*.]+$/.test(written)) return 'matches no host. List the hosts, or set network to "open" for all of them.';
  if (!written.startsWith(".") && !written.replace(/^\*\./, "").includes("*")) return undefined;
  const parent = canonicalHost(written.replace(/^(.*\*)?\.?/, ""));
  const remedy = parent && !isAddress(parent) ? `Write "*.${parent}${suffix}".` : "List each host.";
  return `is not a wildcard that can match: the only form is "*." at the start of a name. ${remedy}`;
}

function portFault(written: string, port: string | undefined): string | undefined {
  if (port === undefined || (/^[1-9]\d*$/.test(port) && Number(port) <= 65535)) return undefined;
  const [meant] = /[1-9]\d*/.exec(port) ?? [];
  const example = meant && Number(meant) <= 65535 ? meant : "443";
  return `needs a port from 1 to 65535, one to an entry. Write "${written}:${example}", or "${written}" for 443 and 80.`;
}

function addressFault(address: string, written: string, wildcard: boolean, suffix: string): string | undefined {
  const spelling = `"${bracketed(address)}${suffix}"`;
  if (wildcard) return "puts a wildcard on an IP address. List each address.";
  if (address === "::" || address.startsWith("0.")) {
    return `is not an address that can be connected to. For a server on this machine, write "127.0.0.1${suffix}".`;
  }
  if (/^(2(2[4-9]|3\d)\.|255\.255\.255\.255|ff[\da-f]{2}:)/.test(address)) {
    return "is a multicast or broadcast address, which TCP cannot reach. List the server's own address.";
  }
  if (/^fe[89ab][\da-f]:/.test(address)) {
    return "is a link-local IPv6 address, which means nothing without an interface. List another address of the server.";
  }
  if (address.includes(":") || written === address) return undefined;
  return `is an unusual spelling of an IPv4 address, which programs read differently. If you mean ${spelling}, write that.`;
}

function nameFault(name: string, wildcard: boolean, suffix: string): string | undefined {
  if (name === "") {
    return 'is not a host name or an IP address. Write it like "api.example.com", "192.0.2.7:5432" or "[2001:db8::7]:443".';
  }
  const isBeneathLocalhost = name.endsWith(".localhost") || (wildcard && name === "localhost");
  if (!isBeneathLocalhost) return undefined;
  return `resolves to loopback, where a service is known by its port alone. Write "localhost${suffix}".`;
}
