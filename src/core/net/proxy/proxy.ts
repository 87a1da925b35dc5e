import type { IncomingMessage } from "node:http";
import type { Socket } from "node:net";
import { CageError } from "../../contract/errors.js";
import type { Denial, Report } from "../../contract/report.js";
import type { Resolver } from "../../contract/config.js";
import type { InjectedApi, Injection } from "../../contract/run.js";
import type { HostRule } from "../../contract/settings.js";
import type { RemoteConnect, Reply } from "../../helper/questions.js";
import type { Site } from "../../policy/site.js";
import { isLoopback } from "../addresses.js";
import { Allowlist, type Approvals } from "../allowlist.js";
import { makeToken, presents } from "../credentials.js";
import { DirectConnections } from "../direct/direct.js";
import { MOST_CONNECTIONS, PROXY_ADDRESS } from "../loopback.js";
import type { Forges } from "./forges.js";
import { injectedApi, prepareApi, serveApi } from "./injection.js";
import { Ledger, type Listeners } from "../ledger.js";
import { Meter } from "../meter.js";
import { FIRST_HANDSHAKE_MS, isOwnServer } from "./own-servers.js";
import { servePlain, tunnel } from "./pass-through.js";
import { createRouter, type Route } from "../router.js";
import { listen, type Bounds, type Handlers } from "./server.js";
import { parseAuthority, parseUrl, Refusal, type Target } from "../target.js";
import { proxyVariables } from "./variables.js";

/** A model may think for many minutes before its first byte. */
const BOUNDS: Bounds = { connections: MOST_CONNECTIONS, headersMs: 30_000, idleMs: 30 * 60_000 };

export interface ProxyOptions extends Listeners, Approvals {
  hosts: HostRule[];
  injections: Injection[];
  /** The limit on requests that get a key, and whom to tell of the first one past it. */
  requests?: { most: number | undefined; onSpent: (underWay: Promise<void>) => void };
  /** Where the run takes place, if its `git` setting has repositories to serve. */
  git?: Site;
  hostEnv: Record<string, string>;
  /** False under network `open`: it serves the injections and git alone, and gives no proxy variables. */
  tunnel: boolean;
  resolveHost?: Resolver;
  /** The password, if the command has been given one already. */
  token?: string;
  /** The keeper's pid, if the servers of the processes below it are to be reached as without a proxy. */
  keeper?: number;
}

export interface Proxy {
  port: number;
  /** For the broker, about a client that knows no proxy. */
  answerConnect(asked: RemoteConnect): Promise<Reply>;
  /** For the command's environment. */
  env: Record<string, string>;
  /** One for each injection, in order. */
  apis: InjectedApi[];
  /** Undefined without injections. */
  meter?: Pick<Meter, "count"> | undefined;
  /** What serves the repositories of the `git` setting, if it has any. */
  forges?: Forges | undefined;
  /** Listed loopback endpoints, which the command may reach without the proxy. */
  direct: { address: string; port: number }[];
  /** Serves a connection that was accepted elsewhere. */
  admit(socket: Socket): void;
  /** Lets later requests through the proxy reach these hosts too. `direct` stays as it was at the start. */
  allow(hosts: HostRule[]): void;
  denials(): Denial[];
  denialsDropped(): boolean;
  connections(): Report["connections"];
  close(): Promise<void>;
}

/** Starts one run's way out: an HTTP and CONNECT proxy on loopback that serves only the holder of its token. */
export async function startProxy(options: ProxyOptions, bounds: Bounds = BOUNDS): Promise<Proxy> {
  const hosts = new Allowlist(options.hosts, options);
  const router = createRouter(options.hostEnv, options.resolveHost);
  const apis = options.injections.map(prepareApi);
  const meter = new Meter(options.requests?.most, options.requests?.onSpent);
  const ledger = new Ledger(options);
  const direct = new DirectConnections({ hosts, router, ledger, most: bounds.connections });
  const token = options.token ?? makeToken();
  const login = `runcage:${token}`;

  const authorize = ({ headers }: IncomingMessage): void => {
    // probe proxy-token-required: true
    const hasToken = presents(headers["proxy-authorization"], btoa(login));
    if (options.tunnel && hasToken) return;
    throw new Refusal(407, "This proxy serves one run. Use the user name and password in HTTPS_PROXY.");
  };
  const route = async (target: Target): Promise<Route> => {
    // A client that ignores NO_PROXY asks the proxy for a local base URL.
    const isSelf = target.host === PROXY_ADDRESS && target.port === server.port;
    const { keeper } = options;
    const mayBeOwn = keeper !== undefined && !hosts.has(target.host, target.port);
    if (isSelf) return router.trusted(target);
    const isOwn = mayBeOwn && (await isOwnServer(keeper, target));
    if (isOwn) return { ...(await router.trusted(target)), connectMs: FIRST_HANDSHAKE_MS };
    return router.checked(target, hosts, ledger);
  };
  // Under network `open`, gh too may download from anywhere.
  const wayOut = {
    router,
    ledger,
    resolveHost: options.resolveHost,
    route: options.tunnel ? route : (target: Target) => router.trusted(target),
  };
  let forges: Forges | undefined;
  if (options.git) {
    const { openForges } = await import("./forges.js");
    forges = await openForges(options.git, wayOut);
  }
  const handlers: Handlers = {
    async request(exchange) {
      const { url = "" } = exchange.request;
      if (forges?.isAsked(exchange.request)) return forges.serve(exchange);
      if (url.startsWith("/")) return serveApi(exchange, apis, { router, ledger, meter });
      authorize(exchange.request);
      const { target, path } = parseUrl(url);
      return servePlain(exchange, await route(target), path);
    },
    async connect(request, early, signal) {
      if (forges?.isAsked(request)) return forges.connect(request, early, signal);
      authorize(request);
      return tunnel(request.socket, early, await route(parseAuthority(request.url ?? "", true)), signal);
    },
    overflow: () => ledger.deny({ operation: "connect", target: authority, rule: "too-many-connections" }),
  };
  const server = await listen(handlers, bounds).catch(failToListen);

  const authority = `${PROXY_ADDRESS}:${server.port}`;
  return {
    port: server.port,
    answerConnect: (asked) => direct.answer(asked),
    env: options.tunnel ? proxyVariables(server.port, token) : {},
    apis: apis.map((api) => injectedApi(api, authority)),
    meter: apis.length > 0 ? meter : undefined,
    forges,
    direct: options.hosts.flatMap(({ host, ports }) =>
      isLoopback(host) ? ports.map((port) => ({ address: host, port })) : [],
    ),
    admit: server.admit,
    allow: (more) => hosts.add(more),
    denials: () => ledger.denials(),
    denialsDropped: () => ledger.denialsDropped(),
    connections: () => ledger.connections(),
    async close() {
      hosts.close();
      forges?.close();
      await Promise.all([server.close(), direct.close()]);
    },
  };
}

function failToListen(cause: Error): never {
  const remedy = "Check that the loopback interface is up, and that this process has descriptors and ports to spare.";
  throw new CageError("PROXY_FAILED", `The proxy cannot listen: ${cause.message}. ${remedy}`, { cause });
}
