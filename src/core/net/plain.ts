import type { IncomingMessage } from "node:http";
import type { Reader } from "./dial.js";
import { endToEndHeaders, sendBack, sendOn, type Exchange } from "./forward.js";
import { BULK_BYTES, relayTo } from "./relay.js";
import type { Route } from "./router.js";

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
  if (
    Number(reply.headers["content-length"]) >= BULK_BYTES &&
    !/content-length/i.test(reply.headers.connection ?? "")
  ) {
    headers.push("Connection", "close");
    bulk = reply;
  }
  return sendBack(exchange, reply, headers);
}
