import type { CageConfig, InjectConfig } from "../contract/config.js";
import type { InjectSetting, Network, Settings } from "../contract/settings.js";
import { type Findings, type Key, shown } from "./findings.js";
import { parseHostEntry } from "./host-groups.js";
import { resolvePaths, type PathContext } from "./paths.js";

const METHODS = ["GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS"];
const TRANSPORT_HEADER = /^(host|connection|upgrade|te|trailer|expect|keep-alive|(content|transfer|proxy)-.*)$/;

export function resolveNetwork(network: CageConfig["network"], findings: Findings): Network {
  if (typeof network !== "object") return { mode: network ?? "none" };
  if (network.allow?.length === 0) findings.warn(["network", "allow"], 'is empty, which means "none". Add a host.');
  const hosts = (network.allow ?? []).flatMap((entry, at) => {
    try {
      return parseHostEntry(entry);
    } catch (error) {
      findings.refuse(["network", "allow", at], `is refused: ${(error as Error).message}`);
      return [];
    }
  });
  return hosts.length > 0 ? { mode: "allow", hosts } : { mode: "none" };
}

/** A client needs a socket of its own, so a listed one turns a profile's `none` into `own`. */
export function resolveSockets(
  config: CageConfig,
  byDefault: Settings["unixSockets"],
  context: PathContext,
): Pick<Settings, "unixSockets" | "allowSockets"> {
  const allowSockets = resolvePaths(config, "allowSockets", context);
  const hasGh = [config.git ?? []].flat().some(({ gh }) => gh);
  const unixSockets = config.unixSockets ?? (allowSockets.length > 0 || hasGh ? "own" : byDefault);
  if (unixSockets === "none" && hasGh)
    context.findings.refuse(["unixSockets"], 'is "none", but git.gh needs a Unix socket. Remove one of them.');
  if (unixSockets === "none" && allowSockets.length > 0)
    context.findings.refuse(["allowSockets"], 'has no effect while unixSockets is "none". Remove one of them.');
  return { unixSockets, allowSockets };
}

export function resolveInjections(entries: InjectConfig[], findings: Findings): InjectSetting[] {
  const taken = new Set<string>();
  return entries.flatMap((entry, at) => {
    const before = findings.problems.length;
    checkBaseUrl(entry.baseUrl, ["inject", at, "baseUrl"], findings);
    const header = entry.header?.toLowerCase() ?? "authorization";
    if (!/^[a-z][a-z\d_-]*$/.test(header) || TRANSPORT_HEADER.test(header)) {
      const remedy = 'Name the one that the API reads, such as "x-api-key"';
      findings.refuse(["inject", at, "header"], `is ${shown(header)}, which cannot carry a key. ${remedy}.`);
    }
    for (const field of ["keyEnv", "baseUrlEnv"] as const) {
      const message = `uses ${entry[field]} a second time, and a variable holds one value. Use another name.`;
      if (taken.has(entry[field])) findings.refuse(["inject", at, field], message);
      taken.add(entry[field]);
    }
    const methods = entry.methods && methodsOf(entry.methods, ["inject", at, "methods"], findings);
    return findings.problems.length > before ? [] : { ...entry, header, ...(methods && { methods }) };
  });
}

function methodsOf(written: string[], key: Key, findings: Findings): string[] {
  if (written.length === 0) findings.refuse(key, "is empty, so no request could pass. List methods, or remove it.");
  const methods = written.map((method) => method.toUpperCase());
  methods.forEach((method, at) => {
    if (METHODS.includes(method)) return;
    findings.refuse([...key, at], `must be one of ${METHODS.join(", ")}, not ${shown(written[at])}.`);
  });
  return methods;
}

/** Messages leave the URL out, as it may hold a password. */
export function checkBaseUrl(text: string, key: Key, findings: Findings): string | undefined {
  const url = URL.canParse(text) ? new URL(text) : undefined;
  if (url?.protocol !== "https:" && url?.protocol !== "http:") {
    return findings.refuse(key, 'must be an http or https URL, such as "https://api.example.com/v1".');
  }
  if (url.username || url.password || url.search || url.hash) {
    return findings.refuse(key, "must end with its path. Remove the user name, password, query or fragment.");
  }
  if (url.protocol === "http:" && !/^(localhost|127(\.\d+){3}|\[::1\])$/.test(url.hostname)) {
    findings.warn(key, "is plain http, so the key crosses the network unencrypted. Use https.", "KEY_IN_CLEAR");
  }
  return text;
}
