// With `http_unix_socket` in its config, gh sends each request to that socket as plain HTTP, with the real `Host`.
import type { IncomingMessage } from "node:http";
import { errnoOf } from "../../base/errors.js";
import { printable } from "../../base/printable.js";
import { endToEndHeaders, sendBack, sendOn, type Exchange } from "../forward.js";
import { sendBackMasked } from "../keyed.js";
import type { Ledger } from "../ledger.js";
import { endpointOf, parseAuthority, Refusal, type Target } from "../target.js";
import type { Route } from "../router.js";
import { askHub, readJson, type ApiRequest } from "./ask.js";
import type { Hub } from "./hubs.js";
import { checkRead, checkWrite, findWrite, hubAt } from "./rest.js";
import { areAllIn, type AskGraphql } from "./subjects.js";
import { Forbidden } from "./writes.js";

/** Others could make the server act differently, such as with another method. */
const KEPT_HEADERS =
  /^(accept|user-agent|time-zone|graphql-features|x-github-api-version|x-github-next-global-id|if-none-match|if-modified-since)$/;
const MOST_SHOWN = 200;

export interface GhService {
  hubs: Hub[];
  ledger: Ledger;
  /** The way to any other host, if the run may take it. */
  route(target: Target): Promise<Route>;
}

interface Judged extends Pick<ApiRequest, "body"> {
  hub: Hub;
}

/** gh prints the `message` of an answer in JSON, and nothing of any other. */
export async function serveGh(exchange: Exchange, service: GhService): Promise<void> {
  try {
    await relay(exchange, service);
  } catch (error) {
    if (exchange.response.headersSent) throw error;
    const { status, message } = refusalFor(error, exchange.request, service.ledger);
    exchange.response.writeHead(status, { "Content-Type": "application/json" });
    exchange.response.end(JSON.stringify({ message: `runcage: ${message}` }));
  }
}

async function relay(exchange: Exchange, service: GhService): Promise<void> {
  const { method = "", url: path = "", headers: given } = exchange.request;
  const target = parseAuthority(given.host ?? "", true);
  const hubs = service.hubs.filter(({ api }) => api.host === target.host);
  if (!path.startsWith("/")) throw new Forbidden(`${method} ${path}`);
  if (hubs.length === 0) return download(exchange, target, service);
  const { hub, body } = await judge(exchange, hubs as [Hub, ...Hub[]]);
  const kept = Object.entries(given).filter(([name]) => KEPT_HEADERS.test(name));
  const headers = Object.fromEntries(kept.map(([name, value]) => [name, String(value)]));
  service.ledger.allow(endpointOf(hub.api));
  const reply = await askHub(hub, { method, path, headers, ...(body && { body }) }, exchange.signal);
  // gh follows a redirect through this socket again, so its next request is judged like the first.
  return sendBackMasked(exchange, reply, (await hub.credential()).masks);
}

async function judge({ request, signal }: Exchange, hubs: [Hub, ...Hub[]]): Promise<Judged> {
  const { method = "", url = "" } = request;
  const [first] = hubs;
  const addressed = hubAt(url, hubs);
  if (method === "GET" || method === "HEAD") {
    checkRead(url, first);
    return { hub: addressed ?? first };
  }
  if (method !== "POST" || url !== first.graphqlPath) {
    const write = findWrite(method, url, addressed);
    return { hub: addressed ?? first, body: checkWrite(write, await readJson(request)) };
  }
  const { judgeGraphql } = await import("./graphql.js");
  const { body, subjects } = judgeGraphql(await readJson(request));
  if (subjects.length === 0) return { hub: hubNamedIn(body.variables, hubs) ?? first, body };
  const ask: AskGraphql = async (hub, query, variables) => {
    // A repository has two ids, and this header picks one.
    const format = request.headers["x-github-next-global-id"];
    const headers: Record<string, string> = format ? { "x-github-next-global-id": String(format) } : {};
    const reply = await askHub(hub, { method, path: url, headers, body: { query, variables } }, signal);
    if (reply.statusCode !== 200)
      throw new Refusal(502, `${hub.host} answered ${reply.statusCode} when asked which repository that belongs to.`);
    return ((await readJson(reply)) as { data?: unknown } | null | undefined)?.data;
  };
  for (const hub of hubs) {
    if (await areAllIn(hub, subjects, ask)) return { hub, body };
  }
  throw new Forbidden(`a change outside ${hubs.map(({ name }) => name).join(" and ")}`);
}

/** Each repository may have a token of its own. gh names the one that it means in its variables. */
function hubNamedIn(variables: Record<string, unknown> = {}, hubs: Hub[]): Hub | undefined {
  const meant = JSON.stringify([variables.owner, variables.repo ?? variables.name]).toLowerCase();
  return hubs.find(({ name }) => JSON.stringify(name.toLowerCase().split("/")) === meant);
}

/** Logs and release files lie on other hosts. Those need no token, and have to be listed like any host. */
async function download(exchange: Exchange, target: Target, service: GhService): Promise<void> {
  const { method = "", url: path = "" } = exchange.request;
  if (method !== "GET" && method !== "HEAD") throw new Forbidden(`${method} to a server that is not listed with gh`);
  const reply = await sendOn(exchange, await service.route(target), { path, dropped: ["authorization"] });
  return sendBack(exchange, reply, endToEndHeaders(reply));
}

function refusalFor(error: unknown, { headers }: IncomingMessage, ledger: Ledger): Refusal {
  if (error instanceof Refusal) return error;
  const shown = (text = ""): string => printable(text.slice(0, MOST_SHOWN));
  if (!(error instanceof Forbidden))
    return new Refusal(502, `${shown(headers.host)} could not be reached (${errnoOf(error) ?? "no answer"}).`);
  const refused = {
    operation: "connect",
    target: `${shown(headers.host)} ${shown(error.message)}`,
    rule: "gh-not-allowed",
  };
  return ledger.refuse(refused, `Refused: ${shown(error.message)}.`, "The user can do it outside the cage.");
}
