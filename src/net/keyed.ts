import type { IncomingMessage } from "node:http";
import type { Duplex } from "node:stream";
import { endToEndHeaders, sendBack, sendOn, type Exchange } from "./forward.js";
import { maskStream, maskText, type Masks } from "./mask.js";
import type { Route } from "./router.js";
import { Refusal } from "./target.js";

/** With these a client could have an echo sent in pieces, or in UTF-16, where the key would not be found. */
const RESHAPING_HEADERS = ["range", "if-range", "request-range", "accept-charset"];
/** Without these lines a client cannot read the reply, and a key such as "x" or "1" may stand in them by chance. */
const PLAIN_LINE = /^content-(length: \d+|encoding: \w+|type: (text|application)\/[a-z.+-]+(; ?charset=utf-8)?)$/i;

/** A header that the proxy adds, and what must not come back. */
export interface Credential {
  header: string;
  value: string;
  masks: Masks;
}

/**
 * Sends a request on with a key, and the reply back without it. A redirect is a reply like any other: the client may
 * follow it, and has no key to take along. The status text, trailers and 1xx answers are never passed on.
 */
export async function sendWithKey(
  exchange: Exchange,
  route: Route,
  { path, credential }: { path: string; credential: Credential },
): Promise<void> {
  const { header, value, masks } = credential;
  const replaced = { "accept-encoding": "identity", [header]: value };
  const reply = await sendOn(exchange, route, { path, replaced, dropped: RESHAPING_HEADERS });
  const mask = (reply.statusCode ?? 0) < 300 ? masks.distinct : masks.all;
  const decoders = await decodersFor(reply);
  const headers = endToEndHeaders(reply, decoders.length > 0 ? ["content-encoding", "content-length"] : []);
  return sendBack(exchange, reply, maskHeaders(headers, masks), [...decoders, maskStream(mask)]);
}

function maskHeaders(headers: string[], masks: Masks): string[] {
  return headers.flatMap((name, at) => {
    if (at % 2 === 1) return [];
    const value = headers[at + 1] ?? "";
    if (PLAIN_LINE.test(`${name}: ${value}`)) return [name, maskText(value, masks.distinct)];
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
