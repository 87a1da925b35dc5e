import type { Socket } from "node:net";
import { openStream } from "./outbound.js";
import { relayTo } from "./relay.js";
import type { Route } from "./router.js";

/** Answers a CONNECT and carries bytes both ways, each until its sender ends it. Resolves when both sides are closed. */
export async function tunnel(client: Socket, early: Buffer, route: Route, signal: AbortSignal): Promise<void> {
  const origin = await openStream(route, signal, relayTo(client));
  client.write("HTTP/1.1 200 Connection established\r\n\r\n");
  if (early.length > 0) origin.write(early);
  // Only the end of a direct download goes through the pipe: its bytes go through `relayTo`.
  origin.pipe(client);
  client.pipe(origin);
  origin.setTimeout(client.timeout ?? 0, () => origin.destroy());
  await Promise.all([closed(client, origin), closed(origin, client)]);
}

/** A side that closes without having ended in both directions broke off, and takes the other with it. */
function closed(socket: Socket, other: Socket): Promise<void> {
  return new Promise((resolve) => {
    const settle = (): void => {
      if (socket.readableEnded && socket.writableFinished) other.destroySoon();
      else other.destroy();
      resolve();
    };
    if (socket.closed) settle();
    else socket.once("close", settle);
  });
}
