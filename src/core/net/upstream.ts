import { unescape } from "node:querystring";
import { canonicalHost, isAddress } from "../config/hosts.js";
import { CageError } from "../contract/errors.js";
import { canonicalAddress, inRange } from "./addresses.js";
import { parseUrl, type Target } from "./target.js";

/** The proxy that the host itself must use. */
export interface Upstream {
  target: Target;
  /** Flat names and values: its credentials, if it has any. */
  headers: string[];
}

/** Reads the host's proxy variables, and gives the function that picks the upstream proxy, if any, for a target. */
export function readUpstreams(hostEnv: Record<string, string>): (target: Target) => Upstream | undefined {
  const secure = readUpstream(hostEnv, ["https_proxy", "HTTPS_PROXY", "all_proxy", "ALL_PROXY"]);
  const plain = readUpstream(hostEnv, ["http_proxy", "HTTP_PROXY", "all_proxy", "ALL_PROXY"]);
  const exempt = (hostEnv.no_proxy || hostEnv.NO_PROXY || "").split(/[\s,]+/).filter(Boolean);
  return (target) => {
    if (exempt.some((entry) => isExempt(target, entry))) return undefined;
    return target.secure ? secure : plain;
  };
}

function readUpstream(hostEnv: Record<string, string>, names: string[]): Upstream | undefined {
  const name = names.find((candidate) => hostEnv[candidate]?.trim());
  if (name === undefined) return undefined;
  const text = hostEnv[name]?.trim() ?? "";
  try {
    const { origin, username, password } = new URL(text.includes("://") ? text : `http://${text}`);
    const login = Buffer.from(`${unescape(username)}:${unescape(password)}`).toString("base64");
    const headers = username || password ? ["Proxy-Authorization", `Basic ${login}`] : [];
    return { target: parseUrl(origin).target, headers };
  } catch {
    // Neither the value nor the parser's error is passed on: either may hold a password.
    const remedy = 'Set it like "http://proxy.example:3128", or unset it. SOCKS is not supported.';
    throw new CageError("PROXY_FAILED", `${name} is not the URL of an http or https proxy. ${remedy}`);
  }
}

/** One entry of NO_PROXY: `*`, a range, or an address or a domain with its subdomains, with or without a port. */
function isExempt({ host, port }: Target, entry: string): boolean {
  if (entry === "*" || canonicalAddress(entry) === host) return true;
  if (entry.includes("/")) return inRange(host, entry);
  const [, written = "", onlyPort] = /^(?:\*?\.)?(.*?)(?::(\d+))?$/.exec(entry) ?? [];
  const exempt = canonicalHost(written);
  if (exempt === undefined || (onlyPort !== undefined && Number(onlyPort) !== port)) return false;
  return host === exempt || (!isAddress(host) && host.endsWith(`.${exempt}`));
}
