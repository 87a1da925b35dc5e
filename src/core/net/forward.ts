import type { IncomingMessage, ServerResponse } from "node:http";
import type { Duplex, Readable } from "node:stream";
import { pipeline } from "node:stream/promises";
import type { Reader } from "./dial.js";
import { openRequest, upstreamRefusal } from "./outbound.js";
import type { Route } from "./router.js";

/** These concern one connection, not the message. */
const HOP_BY_HOP = /^(connection|keep-alive|proxy-.*|te|trailer|transfer-encoding|upgrade)$/;

export interface Exchange {
  request: IncomingMessage;
  response: ServerResponse;
  /** Aborts when the response is over, whether it was sent or the client left. */
  signal: AbortSignal;
}

export interface Changes {
  path: string;
  /** Values for the headers of these lower-case names. */
  replaced?: Record<string, string>;
  /** The lower-case names of headers to leave out. */
  dropped?: string[];
  /** The request's body with its `Content-Encoding` undone, if that has been read from already. */
  body?: Readable;
  reader?: Reader;
}

/** Sends the client's request along a route. */
export async function sendOn(
  { request, signal }: Exchange,
  route: Route,
  { path, replaced = {}, dropped = [], body, reader }: Changes,
): Promise<IncomingMessage> {
  const kept = endToEndHeaders(request, ["host", "expect", "content-length", ...dropped, ...Object.keys(replaced)]);
  const isUnpacked = body !== undefined && request.headers["content-encoding"] !== undefined;
  const source = body ?? request;
  const headers = [...kept, ...framing(request, isUnpacked), ...Object.entries(replaced).flat()];
  const outgoing = await openRequest(route, { method: request.method ?? "GET", path, headers }, signal, reader);
  const reply = await new Promise<IncomingMessage>((resolve, reject) => {
    outgoing.on("response", resolve).on("error", reject);
    outgoing.on("close", () => {
      reject(new Error("the server closed the connection"));
      // A server may answer before it has read the body. The client must still be able to finish sending it.
      source.unpipe(outgoing).resume();
    });
    body?.on("error", (error) => outgoing.destroy(error));
    source.pipe(outgoing).flushHeaders();
  });
  if (route.upstream && reply.statusCode === 407) throw upstreamRefusal(407);
  return reply;
}

/** Streams a reply to the client as it comes. One that breaks off breaks the client's connection off too. */
export async function sendBack(
  { response }: Exchange,
  reply: IncomingMessage,
  headers: string[],
  filters: Duplex[] = [],
): Promise<void> {
  response.writeHead(reply.statusCode ?? 502, headers).flushHeaders();
  await pipeline([reply, ...filters, response]);
}

/** A message's headers as flat names and values, less those of its connection and those in `dropped`. */
export function endToEndHeaders({ headers, rawHeaders }: IncomingMessage, dropped: string[] = []): string[] {
  const named = (headers.connection ?? "").toLowerCase().split(/\s*,\s*/);
  return rawHeaders.filter((_, at) => {
    const name = rawHeaders[at - (at % 2)]?.toLowerCase() ?? "";
    return !HOP_BY_HOP.test(name) && !named.includes(name) && !dropped.includes(name);
  });
}

/** Stated anew: a body whose length a `Connection` header had removed would reach the server as a second request. */
function framing({ headers, method = "" }: IncomingMessage, isUnpacked: boolean): string[] {
  if (headers["transfer-encoding"] || isUnpacked) return ["Transfer-Encoding", "chunked"];
  const length = headers["content-length"] ?? (["POST", "PUT", "PATCH"].includes(method) ? "0" : undefined);
  return length === undefined ? [] : ["Content-Length", length];
}
