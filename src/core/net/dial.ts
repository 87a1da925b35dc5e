import { connect, type Socket } from "node:net";
import type { Route } from "./router.js";

/** RFC 8305's delay before the next address is tried beside those that have not answered. */
const STAGGER_MS = 250;
const MAX_ADDRESSES = 16;
const CONNECT_MS = 30_000;
export const READ_BYTES = 65_536;

/** Takes a socket's bytes in place of its `data` events. False pauses it; until it resumes, `chunk` stays as it is. */
export type Reader = (source: Socket, chunk: Buffer) => boolean;

/**
 * Connects to the first address that answers. The socket comes paused, and `signal` destroys it at any later time.
 * Node's own `autoSelectFamily` gives up on a slow address rather than racing it.
 */
export function dial(
  { addresses, connectMs = CONNECT_MS }: Pick<Route, "addresses" | "connectMs">,
  port: number,
  signal: AbortSignal,
  reader?: Reader,
): Promise<Socket> {
  return new Promise((resolve, reject) => {
    signal.throwIfAborted();
    const waiting = alternateFamilies(addresses).slice(0, MAX_ADDRESSES);
    const open = new Set<Socket>();
    const stagger = setInterval(tryNext, STAGGER_MS);
    const deadline = setTimeout(() => fail(new Error("the connection timed out")), connectMs);
    signal.addEventListener("abort", () => fail(new Error("the connection was given up")), { once: true });
    tryNext();

    function tryNext(): void {
      const host = waiting.shift();
      if (host === undefined) return;
      const socket = connectPaused(host, port, reader);
      open.add(socket);
      socket.on("connect", () => {
        keepOnly(socket);
        resolve(socket);
      });
      socket.on("error", (error) => {
        open.delete(socket);
        tryNext();
        if (open.size === 0) fail(error);
      });
    }

    function fail(error: Error): void {
      keepOnly(undefined);
      reject(error);
    }

    function keepOnly(winner: Socket | undefined): void {
      clearInterval(stagger);
      clearTimeout(deadline);
      waiting.length = 0;
      for (const socket of open) if (socket !== winner) socket.destroy();
    }
  });
}

function connectPaused(host: string, port: number, reader: Reader | undefined): Socket {
  const buffer = Buffer.allocUnsafeSlow(reader ? READ_BYTES : 0);
  const onread = reader && { buffer, callback: (length: number) => reader(socket, buffer.subarray(0, length)) };
  const socket: Socket = connect({ host, port, onread, allowHalfOpen: true, noDelay: true });
  return socket.pause();
}

/** So that a broken IPv6 route costs one delay, however many addresses it has. */
function alternateFamilies(addresses: string[]): string[] {
  const isFirstFamily = (address: string): boolean => address.includes(":") === addresses[0]?.includes(":");
  const first = addresses.filter(isFirstFamily);
  const second = addresses.filter((address) => !isFirstFamily(address));
  return addresses.flatMap((_, at) => [first[at] ?? [], second[at] ?? []].flat());
}
