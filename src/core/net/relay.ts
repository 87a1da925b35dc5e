import type { Socket } from "node:net";
import { READ_BYTES, type Reader } from "./dial.js";
import { loadSplice, type Splice } from "./splice.js";

/** From this size on, a transfer repays the milliseconds that `splice` takes to load. */
export const BULK_BYTES = 8 * 1024 ** 2;

/**
 * Reads a server's socket into the client's. Copying each byte in and out again would take this one thread as long as
 * both ends take together, so a big transfer goes on by `splice`, and Node's read merely tells when there is more.
 * Reading waits while a write is pending, which keeps the order and bounds the memory.
 */
export function relayTo(client: Socket): Reader {
  let splice: Splice | undefined;
  let total = 0;
  let waiting: Socket | undefined;

  const afterWrite = (): void => {
    if (client.writableLength > 0) return;
    waiting?.resume();
    waiting = undefined;
  };

  const useSplice = async (): Promise<void> => {
    splice = await loadSplice();
  };

  const spliceMore = (source: Socket): void => {
    const from = descriptorOf(source);
    const to = descriptorOf(client);
    if (!splice || from < 0 || to < 0 || client.writableLength > 0) return;
    try {
      const rest = splice(from, to);
      if (rest.length > 0) client.write(rest, afterWrite);
    } catch {
      client.destroy();
    }
  };

  return (source, chunk) => {
    client.write(chunk, afterWrite);
    const wasSmall = total < BULK_BYTES;
    total += chunk.length;
    // Where it cannot be loaded, the transfer is only slower.
    if (wasSmall && total >= BULK_BYTES) useSplice().catch(() => {});
    if (chunk.length === READ_BYTES) spliceMore(source);
    waiting = client.writableLength > 0 ? source : undefined;
    return waiting === undefined;
  };
}

/** Negative once the socket is closed. It is read at each use, since a closed socket's number is soon another's. */
function descriptorOf(socket: Socket): number {
  return (socket as { _handle?: { fd?: number } | null })._handle?.fd ?? -1;
}
