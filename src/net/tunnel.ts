import type { OnReadOpts, Socket } from "node:net";
import { openStream } from "./outbound.js";
import type { Route } from "./router.js";

const FIRST_BUFFER_BYTES = 16_384;
const MAX_BUFFER_BYTES = 262_144;

/** Answers a CONNECT and carries bytes both ways, each until its sender ends it. Resolves when both sides are closed. */
export async function tunnel(client: Socket, early: Buffer, route: Route, signal: AbortSignal): Promise<void> {
  const origin = await openStream(
    route,
    signal,
    relayTo(client, () => origin.resume()),
  );
  client.write("HTTP/1.1 200 Connection established\r\n\r\n");
  if (early.length > 0) origin.write(early);
  // Only the end of a direct download goes through the pipe: its bytes go through `relayTo`.
  origin.pipe(client);
  client.pipe(origin);
  origin.setTimeout(client.timeout ?? 0, () => origin.destroy());
  await Promise.all([closed(client, origin), closed(origin, client)]);
}

/**
 * Reads into one buffer again and again, which is about twice as fast as a stream's new buffer for each read.
 * Reading waits while a write still needs the buffer, and that bounds the memory.
 */
function relayTo(client: Socket, resume: () => void): OnReadOpts {
  let buffer = Buffer.allocUnsafeSlow(FIRST_BUFFER_BYTES);
  let waiting = false;
  const afterWrite = (): void => {
    if (!waiting || client.writableLength > 0) return;
    waiting = false;
    resume();
  };
  return {
    buffer: () => buffer,
    callback(length) {
      client.write(buffer.subarray(0, length), afterWrite);
      if (length === buffer.length && length < MAX_BUFFER_BYTES) buffer = Buffer.allocUnsafeSlow(length * 4);
      waiting = client.writableLength > 0;
      return !waiting;
    },
  };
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
