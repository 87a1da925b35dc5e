import { setMaxListeners } from "node:events";
import type { IncomingMessage } from "node:http";
import type { Socket } from "node:net";
import type { Resolver } from "../../contract/config.js";
import type { Site } from "../../policy/site.js";
import { makeToken, presents } from "../credentials.js";
import type { Exchange } from "../forward.js";
import { prepareHubs, type Hub } from "../gh/hubs.js";
import type { Ledger } from "../ledger.js";
import { OwnPrograms } from "../outside/programs.js";
import type { Route, Router } from "../router.js";
import { Refusal, type Target } from "../target.js";
import type { BranchListener } from "../git/branches.js";
import { prepareRepository, type Repository } from "../git/repository.js";
import { serveOverHttp } from "../git/serve-http.js";
import { serveOverSsh } from "../git/serve-ssh.js";

/** Carries the run's password. In a URL it would be on git's command line, where any local user could read it. */
const RUN_HEADER = "x-runcage-git";

/** The parts of the proxy that lead out. */
export interface WayOut {
  router: Router;
  ledger: Ledger;
  /** The way to a host that the run chose, if it may take it. */
  route: (target: Target) => Promise<Route>;
  resolveHost: Resolver | undefined;
}

/** The proxy as the run's git and gh see it: a server that has the repositories of the `git` setting. */
export interface Forges {
  repositories: Repository[];
  /** The line that git must send with each request. It keeps other runs and other local users out. */
  header: string;
  /** The GitHub servers that gh may use. */
  hubs: Hub[];
  programs: OwnPrograms;
  /** Tells of a repository's branches, each time that the forge lists them for a fetch. The listener must not throw. */
  onBranches(listener: BranchListener): void;
  /** Takes all requests on this connection to be gh's. */
  expectGh(socket: Socket): void;
  isAsked(request: IncomingMessage): boolean;
  serve(exchange: Exchange): Promise<void>;
  connect(request: IncomingMessage, early: Buffer, signal: AbortSignal): Promise<void>;
  close(): void;
}

export async function openForges(site: Site, wayOut: WayOut): Promise<Forges> {
  const settings = site.settings.git;
  const closing = new AbortController();
  setMaxListeners(0, closing.signal);
  const programs = new OwnPrograms(site, closing.signal);
  const surroundings = { ...wayOut, site, programs };
  const repositories = await Promise.all(settings.map((setting) => prepareRepository(setting, surroundings)));
  const hubs = await prepareHubs(repositories, surroundings);
  const password = makeToken();
  const listeners: BranchListener[] = [];
  const ghClients = new WeakSet<Socket>();
  const tell: BranchListener = (url, branches) => listeners.forEach((listener) => listener(url, branches));
  const service = { repositories, ledger: wayOut.ledger, tell };

  const authorize = ({ headers }: IncomingMessage): void => {
    // Not 401, at which git would ask for a password.
    // probe git-password-required: false
    if (!presents(headers[RUN_HEADER], password)) throw new Refusal(403, "This address serves another run's git.");
  };
  return {
    repositories,
    header: `${RUN_HEADER}: ${password}`,
    hubs,
    programs,
    onBranches: (listener) => void listeners.push(listener),
    expectGh: (socket) => void ghClients.add(socket),
    isAsked: ({ socket, headers, url = "" }) => ghClients.has(socket) || (RUN_HEADER in headers && url.startsWith("/")),
    async serve(exchange) {
      if (ghClients.has(exchange.request.socket)) {
        const { serveGh } = await import("../gh/serve.js");
        return serveGh(exchange, { ...wayOut, hubs });
      }
      authorize(exchange.request);
      return serveOverHttp(exchange, service);
    },
    async connect(request, early, signal) {
      authorize(request);
      request.socket.unshift(early);
      return serveOverSsh(request, signal, service);
    },
    close: () => closing.abort(),
  };
}
