import type { IncomingMessage } from "node:http";
import type { Readable } from "node:stream";
import { errnoOf } from "../../base/errors.js";
import { printable } from "../../base/printable.js";
import { sendOn, type Exchange } from "../forward.js";
import { askWithKey, sendBackMasked, type Credential } from "../keyed.js";
import { createMasks, maskText, type Masks } from "../mask.js";
import type { WebLogin } from "../outside/web-login.js";
import { endpointOf, parseUrl, Refusal } from "../target.js";
import { watchBranches } from "./branches.js";
import { errorPacket } from "./packets.js";
import { outsideRepository, wayFor, type GitService, type Repository } from "./repository.js";

/** Git's smart HTTP protocol, whole. A request is compared with these as text, so no other spelling passes. */
const ENDPOINTS = [
  { method: "GET", path: "/info/refs?service=git-upload-pack", program: "git-upload-pack" },
  { method: "POST", path: "/git-upload-pack", program: "git-upload-pack" },
  { method: "GET", path: "/info/refs?service=git-receive-pack", program: "git-receive-pack" },
  { method: "POST", path: "/git-receive-pack", program: "git-receive-pack" },
];
/** Others could make a forge act differently: as another user, with another method, on another path. */
const PUSH_HEADERS = ["accept", "accept-language", "user-agent"];
const FETCH_HEADERS = [...PUSH_HEADERS, "git-protocol", "content-encoding"];
const MOST_QUOTED = 300;
const MOST_READ = 65_536;

type Endpoint = (typeof ENDPOINTS)[number];

/** Serves a request of the run's git, with the login added. */
export async function serveOverHttp(exchange: Exchange, service: GitService): Promise<void> {
  const { repository, endpoint } = findEndpoint(exchange.request, service);
  try {
    await relay(exchange, repository, endpoint, service);
  } catch (error) {
    if (endpoint.method !== "GET" || exchange.response.headersSent) throw error;
    // After a failed request git would print the proxy's address, and for this it prints the message alone.
    const unreachable = `${repository.url} could not be reached (${errnoOf(error) ?? "no answer"}).`;
    exchange.response.writeHead(200, { "Content-Type": `application/x-${endpoint.program}-advertisement` });
    exchange.response.end(errorPacket(error instanceof Refusal ? error.message : unreachable));
  }
}

async function relay(
  exchange: Exchange,
  repository: Repository,
  endpoint: Endpoint,
  service: GitService,
): Promise<void> {
  const { ledger, tell } = service;
  const pushes = endpoint.program === "git-receive-pack";
  const isPost = endpoint.method === "POST";
  const { remote, login } = wayFor(repository, pushes, ledger);
  if (!login) throw outsideRepository(repository.localPath + endpoint.path, service);
  let body: Readable | undefined;
  if (pushes && isPost) {
    const { checkPush } = await import("./receive.js");
    body = await checkPush(exchange, repository, ledger);
    if (!body) return;
  }
  const { target } = parseUrl(remote.url);
  ledger.allow(endpointOf(target));
  const route = await (await login.router()).trusted(target);
  const kept = pushes ? PUSH_HEADERS : FETCH_HEADERS;
  const changes = {
    path: remote.path + endpoint.path,
    dropped: Object.keys(exchange.request.headers).filter((name) => !kept.includes(name)),
    replaced: isPost ? { "content-type": `application/x-${endpoint.program}-request` } : ({} as Record<string, string>),
    body,
  };
  const ask = (credential: Credential | undefined): Promise<IncomingMessage> =>
    credential ? askWithKey(exchange, route, credential, changes) : sendOn(exchange, route, changes);

  // A push's body can be sent only once, so it does not wait to be asked for a login.
  let credential = login.known() ?? (body && (await login.renew()));
  let reply = await ask(credential);
  if (reply.statusCode === 401) {
    const tried = credential?.value;
    credential = await login.renew();
    if (!isPost && credential && credential.value !== tried) reply = await ask(credential);
  }
  const masks = credential?.masks ?? createMasks([]);
  if (reply.statusCode !== 200) throw await failureOf(reply, remote.url, login, masks);
  // git would go on with its older protocol of plain files.
  if (!isPost && !reply.headers["content-type"]?.startsWith(`application/x-${endpoint.program}-advertisement`))
    throw new Refusal(502, `${remote.url} did not answer as a git server does. It may be a page to sign in on.`);
  return sendBackMasked(exchange, reply, masks, pushes ? [] : [watchBranches((list) => tell(repository.url, list))]);
}

function findEndpoint(
  { method, url = "" }: IncomingMessage,
  service: GitService,
): { repository: Repository; endpoint: Endpoint } {
  for (const repository of service.repositories) {
    // probe git-endpoints-exact: (path: string) => url.includes(path)
    const isAsked = (path: string): boolean => repository.localPath + path === url;
    const endpoint = ENDPOINTS.find((known) => known.method === method && isAsked(known.path));
    if (endpoint) return { repository, endpoint };
  }
  throw outsideRepository(url, service);
}

/** Handed on, a 401 would have git ask for a password, and a redirect would lead it to where it has no login. */
async function failureOf(reply: IncomingMessage, url: string, login: WebLogin, masks: Masks): Promise<Refusal> {
  const { statusCode = 502, headers } = reply;
  if (statusCode === 401) return login.rejected();
  if (statusCode >= 300 && statusCode <= 399) {
    const location = maskText(headers.location ?? "another address", masks.all).replace(/\/info\/refs.*/, "");
    return new Refusal(
      502,
      `${url} redirects to ${location}, and the login is not sent on to another URL. The user can list that URL.`,
    );
  }
  let text = "";
  if (headers["content-type"]?.startsWith("text/plain") && !headers["content-encoding"]) {
    for await (const chunk of reply.setEncoding("utf8")) {
      text += String(chunk);
      if (text.length > MOST_READ) break;
    }
  }
  const said = printable(maskText(text, masks.all).slice(0, MOST_QUOTED).replace(/\s+/g, " ").trim());
  return new Refusal(statusCode >= 400 ? statusCode : 502, `${url} answered ${statusCode}${said ? `: ${said}` : "."}`);
}
