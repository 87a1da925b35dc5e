import { messageOf } from "../../base/errors.js";
import type { InjectedApi, Injection } from "../../contract/run.js";
import { makePlaceholder, presents } from "../credentials.js";
import type { Exchange } from "../forward.js";
import { askWithKey, credentialFor, sendBackMasked, type Credential } from "../keyed.js";
import type { Ledger } from "../ledger.js";
import type { Meter } from "../meter.js";
import type { Router } from "../router.js";
import { endpointOf, hasDotSegment, parseUrl, Refusal, type Target } from "../target.js";

/** Many web frameworks take a request's method from one of these, or from `_method` in its query. */
const METHOD_HEADERS = ["x-http-method-override", "x-http-method", "x-method-override"];

export interface Api {
  target: Target;
  /** Without a slash at its end. */
  basePath: string;
  /** Its `key` is the one in `credential`. */
  injection: Injection;
  credential: Credential;
  methods: string[] | undefined;
  /** Tells the APIs of a run apart, and keeps other local users out. */
  placeholder: string;
}

interface Services {
  router: Router;
  ledger: Ledger;
  meter: Meter;
}

export function prepareApi(injection: Injection): Api {
  const { origin, pathname } = new URL(injection.baseUrl);
  const { scheme, key, methods } = injection;
  const basePath = pathname.replace(/\/+$/, "");
  // It has the shape of the key, so a client that splits `user:password` still can.
  const separator = scheme === "basic" && key.includes(":") ? ":" : "-";
  const placeholder = makePlaceholder(separator);
  const credential = credentialFor(origin, injection);
  return { target: parseUrl(origin).target, basePath, injection, credential, methods, placeholder };
}

/** What the command is told of an API, given the proxy's `host:port`. */
export function injectedApi(api: Api, authority: string): InjectedApi {
  return {
    baseUrl: `http://${authority}${api.basePath}`,
    placeholder: api.placeholder,
    adopt(placeholder) {
      api.placeholder = placeholder;
    },
  };
}

/** Serves a request to a local base URL. Only the placeholder picks the origin: nothing else in the request can. */
export async function serveApi(exchange: Exchange, apis: Api[], { router, ledger, meter }: Services): Promise<void> {
  const { headers, url = "" } = exchange.request;
  // probe placeholder-required: () => true
  const isAddressed = (api: Api): boolean => presents(headers[api.credential.header], api.placeholder);
  const api = apis.find(isAddressed);
  if (!api) throw new Refusal(401, "The request lacks this run's placeholder key, in the header that its API uses.");
  const target = endpointOf(api.target);
  const methods = methodsOf(exchange);
  // probe key-beneath-base-path: true
  const isInApi = isBeneath(url, api.basePath);
  // TRACE asks the server to send the request back, key and all.
  if (methods.includes("TRACE") || !isInApi) {
    const reason = `The key is added only to ordinary requests for plain paths beneath ${api.basePath}/.`;
    const refused = { operation: "connect", target, rule: "outside-api" };
    throw ledger.refuse(refused, reason, "The user can shorten the baseUrl in inject.");
  }
  // probe key-for-listed-methods: false
  if (api.methods && !methods.every((method) => api.methods?.includes(method))) {
    const reason = `The key for ${target} is added only to ${api.methods.join(", ")} requests.`;
    const refused = { operation: "connect", target, rule: "method-not-allowed" };
    throw ledger.refuse(refused, reason, "The user can add the method to methods in inject.");
  }
  const credential = await currentCredential(api);
  return meter.spend(async () => {
    ledger.allow(target);
    const { watch, headers: replaced } = api.injection;
    const reply = await askWithKey(exchange, await router.trusted(api.target), credential, { path: url, replaced });
    return sendBackMasked(exchange, reply, credential.masks, watch ? [watch(reply)] : []);
  });
}

/** The agent outside renews a login's token while the run lasts. */
async function currentCredential(api: Api): Promise<Credential> {
  const key = await api.injection.currentKey?.().catch((error: unknown) => {
    throw new Refusal(401, messageOf(error));
  });
  // probe login-read-anew: false
  if (key !== undefined && key !== api.injection.key) {
    api.injection = { ...api.injection, key };
    api.credential = credentialFor(endpointOf(api.target), api.injection);
  }
  return api.credential;
}

/** Every method that a server might take the request to have. */
function methodsOf({ request: { method = "", url = "", headers } }: Exchange): string[] {
  const inHeaders = Object.entries(headers).filter(([name]) => METHOD_HEADERS.includes(name.replaceAll("_", "-")));
  const inQuery = new URLSearchParams(url.replace(/^[^?]*/, "")).getAll("_method");
  return [method, ...inHeaders.map(([, value]) => String(value)), ...inQuery].map((name) => name.toUpperCase());
}

function isBeneath(url: string, basePath: string): boolean {
  const path = url.replace(/\?.*/, "");
  return (path === basePath || path.startsWith(`${basePath}/`)) && !hasDotSegment(path);
}
