// The two ways in which a client's own traffic passes through unchanged: a tunnel, and a request for an absolute URL.
import type { IncomingMessage } from "node:http";
import type { Socket } from "node:net";
import { carry } from "../carry.js";
import type { Reader } from "../dial.js";
import { endToEndHeaders, sendBack, sendOn, type Exchange } from "../forward.js";
import { openStream } from "../outbound.js";
import { BULK_BYTES, relayTo } from "../relay.js";
import type { Route } from "../router.js";

/** Answers a CONNECT, and resolves when its tunnel has closed. */
export async function tunnel(client: Socket, early: Buffer, route: Route, signal: AbortSignal): Promise<void> {
  const origin = await openStream(route, signal, relayTo(client));
  client.write("HTTP/1.1 200 Connection established\r\n\r\n");
  if (early.length > 0) origin.write(early);
  origin.setTimeout(client.timeout ?? 0, () => origin.destroy());
  await carry(client, origin);
}

/**
 * Serves a request for an absolute URL. A big body of stated length needs no parsing, so once the parser has passed on
 * all that it holds, the rest goes as in a tunnel. Nothing then counts its bytes, so both connections end with it.
 */
export async function servePlain(exchange: Exchange, route: Route, path: string): Promise<void> {
  const client = exchange.request.socket;
  let bulk: IncomingMessage | undefined;
  let relay: Reader | undefined;
  const reader: Reader = (source, chunk) => {
    if (bulk && source.readableLength + bulk.readableLength + client.writableLength === 0) relay ??= relayTo(client);
    return relay ? relay(source, chunk) : source.push(Buffer.from(chunk));
  };

  const reply = await sendOn(exchange, route, { path, reader });
  const headers = endToEndHeaders(reply);
  const isLengthPassedOn = !/content-length/i.test(reply.headers.connection ?? "");
  if (isLengthPassedOn && Number(reply.headers["content-length"]) >= BULK_BYTES) {
    headers.push("Connection", "close");
    bulk = reply;
  }
  return sendBack(exchange, reply, headers);
}
