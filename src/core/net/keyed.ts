import type { IncomingMessage } from "node:http";
import type { Duplex } from "node:stream";
import { CageError } from "../contract/errors.js";
import type { Injection } from "../contract/run.js";
import { endToEndHeaders, sendBack, sendOn, type Changes, type Exchange } from "./forward.js";
import { createMasks, maskStream, maskText, type Masks } from "./mask.js";
import type { Route } from "./router.js";
import { Refusal } from "./target.js";

/** GitHub wants this name with an app's token. For personal tokens it, GitLab and Gitea take any name. */
const TOKEN_USER = "x-access-token";
/** With these a client could have an echo sent in pieces, or in UTF-16, where the key would not be found. */
// probe key-not-in-ranges: without "range"
const RESHAPING_HEADERS = ["range", "if-range", "request-range", "accept-charset"];
/** Without these lines a client cannot read the reply, and a key such as "x" or "1" may stand in them by chance. */
const PLAIN_LINE = /^content-(length: \d+|encoding: \w+|type: (text|application)\/[a-z.+-]+(; ?charset=utf-8)?)$/i;

/** A header that the proxy adds, and what must not come back. */
export interface Credential {
  header: string;
  value: string;
  masks: Masks;
}

/** The header that logs in to `origin` with a key. */
export function credentialFor(origin: string, { header, scheme, key }: Omit<Injection, "baseUrl">): Credential {
  const secret = key.trim();
  if (!/^[\x20-\x7e]+$/.test(secret)) {
    const message = `The key for ${origin} is empty, or has a character that a header cannot carry. Check its variable.`;
    throw new CageError("PROXY_FAILED", message);
  }
  if (scheme === "basic") {
    const login = secret.includes(":") ? secret : `${TOKEN_USER}:${secret}`;
    const [user = "", password = ""] = login.split(/:(.*)/);
    return { ...basicLogin(user, password, [secret]), header };
  }
  const word = scheme === "token" ? "token" : "Bearer";
  const isBare = scheme === undefined && header !== "authorization";
  return { header, value: isBare ? secret : `${word} ${secret}`, masks: createMasks([secret]) };
}

/** The header for a user's name and a password. `secrets` are further texts that must not come back. */
export function basicLogin(user: string, password: string, secrets: string[] = []): Credential {
  const login = `${user}:${password}`;
  // Some services take the key as the user's name, with a fixed word or nothing for a password.
  const alone = password.length <= 1 || password === "x-oauth-basic" ? user : password;
  const value = `Basic ${Buffer.from(login).toString("base64")}`;
  return { header: "authorization", value, masks: createMasks([login, ...secrets, alone].filter(Boolean)) };
}

/** Sends the client's request on with the key. A redirect is a reply like any other, and is not followed. */
export function askWithKey(
  exchange: Exchange,
  route: Route,
  { header, value }: Credential,
  changes: Changes,
): Promise<IncomingMessage> {
  const replaced = { ...changes.replaced, "accept-encoding": "identity", [header]: value };
  return sendOn(exchange, route, { ...changes, replaced, dropped: [...(changes.dropped ?? []), ...RESHAPING_HEADERS] });
}

/** Sends a reply back without the key. The status text, trailers and 1xx answers are never passed on. */
export async function sendBackMasked(
  exchange: Exchange,
  reply: IncomingMessage,
  masks: Masks,
  watchers: Duplex[] = [],
): Promise<void> {
  const mask = (reply.statusCode ?? 0) < 300 ? masks.distinct : masks.all;
  const decoders = await decodersFor(reply);
  const headers = endToEndHeaders(reply, decoders.length > 0 ? ["content-encoding", "content-length"] : []);
  // probe key-masked: without maskStream(mask)
  return sendBack(exchange, reply, maskHeaders(headers, masks), [...decoders, ...watchers, maskStream(mask)]);
}

function maskHeaders(headers: string[], masks: Masks): string[] {
  return headers.flatMap((name, at) => {
    if (at % 2 === 1) return [];
    const value = headers[at + 1] ?? "";
    if (PLAIN_LINE.test(`${name}: ${value}`)) return [name, maskText(value, masks.distinct)];
    // probe key-masked-in-headers: [name, value]
    return [maskText(name, masks.all), maskText(value, masks.all)];
  });
}

/** For a server that compresses although it was asked not to: the key could not be found in that. */
async function decodersFor({ headers }: IncomingMessage): Promise<Duplex[]> {
  const unreadable = new Refusal(502, "The server compressed its reply in a way that cannot be checked for the key.");
  if (!/^(chunked|identity)$/i.test(headers["transfer-encoding"] ?? "identity")) throw unreadable;
  const encoding = headers["content-encoding"]?.toLowerCase() || "identity";
  if (encoding === "identity") return [];
  const { constants, createBrotliDecompress, createUnzip } = await import("node:zlib");
  // With these flush modes an empty body, as after HEAD, is no error.
  if (encoding === "br") return [createBrotliDecompress({ finishFlush: constants.BROTLI_OPERATION_FLUSH })];
  if (encoding === "gzip" || encoding === "deflate") return [createUnzip({ finishFlush: constants.Z_SYNC_FLUSH })];
  throw unreadable;
}
