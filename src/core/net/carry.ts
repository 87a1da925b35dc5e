import type { Socket } from "node:net";

/** Carries bytes both ways, each until its sender ends it. Resolves when both sides are closed. */
export async function carry(client: Socket, origin: Socket): Promise<void> {
  // Only the end of a direct download goes through the pipe: its bytes go through `relayTo`.
  origin.pipe(client);
  client.pipe(origin);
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
