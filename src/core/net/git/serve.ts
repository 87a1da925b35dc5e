import type { IncomingMessage } from "node:http";
import { presents } from "../credentials.js";
import type { Exchange } from "../forward.js";
import { askWithKey, sendBackMasked } from "../keyed.js";
import type { Ledger } from "../ledger.js";
import { maskText } from "../mask.js";
import type { Router } from "../router.js";
import { endpointOf, Refusal } from "../target.js";
import { watchBranches } from "./branches.js";
import { RUN_HEADER, type Forge, type Repository } from "./forge.js";

/** Git's smart HTTP protocol, whole. A request is compared with these as text, so no other spelling passes. */
const ENDPOINTS = [
  { method: "GET", path: "/info/refs?service=git-upload-pack", pushes: false },
  { method: "POST", path: "/git-upload-pack", pushes: false },
  { method: "GET", path: "/info/refs?service=git-receive-pack", pushes: true },
  { method: "POST", path: "/git-receive-pack", pushes: true },
];
/** Others could make a forge act differently: as another user, with another method, on another path. */
const PUSH_HEADERS = ["accept", "accept-language", "user-agent"];
const FETCH_HEADERS = [...PUSH_HEADERS, "git-protocol", "content-encoding"];

/** Serves a request of the run's git, with the token added. */
export async function serveGit(exchange: Exchange, forge: Forge, router: Router, ledger: Ledger): Promise<void> {
  const { headers } = exchange.request;
  // Not 401, at which git would ask for a password.
  // probe git-password-required: false
  if (!presents(headers[RUN_HEADER], forge.password)) throw new Refusal(403, "This address serves another run's git.");
  const { repository, endpoint } = findEndpoint(exchange.request, forge, ledger);
  if (endpoint.pushes && repository.push.length === 0) {
    const refused = { operation: "push", target: repository.url, rule: "push-not-allowed" };
    throw ledger.refuse(
      refused,
      `This cage may only fetch ${repository.url}.`,
      "The user can list branches in git.push.",
    );
  }
  let body;
  if (endpoint.pushes && endpoint.method === "POST") {
    const { checkPush } = await import("./receive.js");
    body = await checkPush(exchange, repository, ledger);
    if (!body) return;
  }
  ledger.allow(endpointOf(repository.target));
  const kept = endpoint.pushes ? PUSH_HEADERS : FETCH_HEADERS;
  const reply = await askWithKey(exchange, await router.trusted(repository.target), repository.credential, {
    path: repository.path + endpoint.path,
    dropped: Object.keys(headers).filter((name) => !kept.includes(name)),
    replaced: endpoint.method === "POST" ? { "content-type": `application/x-${endpoint.path.slice(1)}-request` } : {},
    body,
  });
  checkReply(reply, repository);
  const tell = (branches: Map<string, string>): void => {
    for (const listener of forge.listeners) listener(repository.url, branches);
  };
  const isFetch = !endpoint.pushes && reply.statusCode === 200;
  return sendBackMasked(exchange, reply, repository.credential.masks, isFetch ? [watchBranches(tell)] : []);
}

function findEndpoint(
  { method, url = "" }: IncomingMessage,
  { repositories }: Forge,
  ledger: Ledger,
): { repository: Repository; endpoint: (typeof ENDPOINTS)[number] } {
  for (const repository of repositories) {
    // probe git-endpoints-exact: (path: string) => url.includes(path)
    const isAsked = (path: string): boolean => repository.localPath + path === url;
    const endpoint = ENDPOINTS.find((known) => known.method === method && isAsked(known.path));
    if (endpoint) return { repository, endpoint };
  }
  const nearest = repositories.find(({ localPath }) => url.startsWith(`${localPath}/`)) ?? repositories[0];
  const refused = { operation: "connect", target: nearest?.url ?? "", rule: "outside-repository" };
  const reason = `The token is added only to git's fetch and push of ${refused.target}, which leaves out Git LFS.`;
  throw ledger.refuse(refused, reason, "The user can list another repository under git.");
}

/** Handed on, a 401 would have git ask for a password, and a redirect would lead it to where it has no token. */
function checkReply({ statusCode = 0, headers }: IncomingMessage, { url, tokenEnv, credential }: Repository): void {
  if (statusCode === 401) {
    throw new Refusal(403, `${url} did not accept the token. The user can check ${tokenEnv} outside the cage.`);
  }
  if (statusCode < 300 || statusCode > 399) return;
  const location = maskText(headers.location ?? "another address", credential.masks.all).replace(/\/info\/refs.*/, "");
  throw new Refusal(
    502,
    `${url} redirects to ${location}, and the token does not follow. The user can correct git.url.`,
  );
}
