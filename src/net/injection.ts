import { CageError } from "../base/errors.js";
import type { Injection } from "../contract/run.js";
import { makeToken, presents } from "./credentials.js";
import type { Exchange } from "./forward.js";
import { sendWithKey } from "./keyed.js";
import type { Ledger } from "./ledger.js";
import { createMasks, type Masks } from "./mask.js";
import type { Router } from "./router.js";
import { endpointOf, parseUrl, Refusal, type Target } from "./target.js";

export interface Api {
  target: Target;
  /** Without a slash at its end. */
  basePath: string;
  header: string;
  key: string;
  masks: Masks;
  /** Tells the APIs of a run apart, and keeps other local users out. */
  placeholder: string;
}

export function prepareApi({ baseUrl, header, key }: Injection): Api {
  const { origin, pathname } = new URL(baseUrl);
  if (!/^[\x20-\x7e]+$/.test(key.trim())) {
    const message = `The key for ${origin} is empty, or has a character that a header cannot carry. Check its variable.`;
    throw new CageError("PROXY_FAILED", message);
  }
  const basePath = pathname.replace(/\/+$/, "");
  // Claude Code remembers that the user approved a key by its last 20 characters, so those stay the same.
  const placeholder = `runcage-${makeToken()}-is-only-a-placeholder`;
  return {
    target: parseUrl(origin).target,
    basePath,
    header,
    key: key.trim(),
    masks: createMasks([key.trim()]),
    placeholder,
  };
}

/** Serves a request to a local base URL. Only the placeholder picks the origin: nothing else in the request can. */
export async function serveApi(exchange: Exchange, apis: Api[], router: Router, ledger: Ledger): Promise<void> {
  const { headers, method, url = "" } = exchange.request;
  const api = apis.find(({ header, placeholder }) => presents(headers[header], placeholder));
  if (!api) throw new Refusal(401, "The request lacks this run's placeholder key, in the header that its API uses.");
  // TRACE asks the server to send the request back, key and all.
  if (method === "TRACE" || !isBeneath(url, api.basePath)) {
    const refused = { operation: "connect", target: endpointOf(api.target), rule: "outside-api" };
    const reason = `The key is added only to ordinary requests for plain paths beneath ${api.basePath}/.`;
    throw ledger.refuse(refused, reason, "The user can shorten the baseUrl in inject.");
  }
  ledger.allow(endpointOf(api.target));
  const value = api.header === "authorization" ? `Bearer ${api.key}` : api.key;
  const credential = { header: api.header, value, masks: api.masks };
  return sendWithKey(exchange, await router.trusted(api.target), { path: url, credential });
}

/** Servers differ in how often they decode a path and where they split it, so no reading of it may hold a dot segment. */
function isBeneath(url: string, basePath: string): boolean {
  const path = url.replace(/\?.*/, "");
  if (path !== basePath && !path.startsWith(`${basePath}/`)) return false;
  const decoded = path.replace(/%(?:25)*([0-9a-f]{2})/gi, (_, hex: string) => String.fromCharCode(parseInt(hex, 16)));
  return !decoded.split(/[/\\]/).some((segment) => /^\.\.?([;?#\s\0]|$)/.test(segment));
}
