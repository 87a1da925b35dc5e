import { createServer, type Socket } from "node:net";
import { makeToken } from "../credentials.js";
import { listenOnLoopback } from "../loopback.js";

/** The broker connects as soon as it has the ticket, unless the caller has died meanwhile. */
const TICKET_MS = 30_000;
const TICKET_BYTES = makeToken().length;

/**
 * The port on loopback to which the broker leads a run's sockets. It sends a ticket ahead of the client's bytes, which
 * says what the connection is for. Only the broker is told a ticket, and each counts once.
 */
export interface Door {
  port: number;
  /** `arrival` gives the connection paused and without its ticket, or undefined if none comes. */
  expect(): { ticket: string; arrival: Promise<Socket | undefined> };
  close(): Promise<void>;
}

export async function openDoor(mostConnections: number): Promise<Door> {
  const expected = new Map<string, (client: Socket | undefined) => void>();
  const clients = new Set<Socket>();

  const admit = (socket: Socket): void => {
    const drop = (): void => void socket.destroy();
    clients.add(socket);
    socket.on("error", drop).on("close", () => clients.delete(socket));
    socket.setTimeout(TICKET_MS, drop).once("end", drop);
    // The broker sends the ticket in one piece, so the first bytes to arrive hold all of it.
    socket.once("data", (first: Buffer) => {
      // probe ticket-required: [...expected.values()][0]
      const arrive = expected.get(first.toString("latin1", 0, TICKET_BYTES));
      if (!arrive) return drop();
      socket.setTimeout(0, drop).off("end", drop).pause();
      socket.unshift(first.subarray(TICKET_BYTES));
      arrive(socket);
    });
  };

  const server = createServer({ allowHalfOpen: true, noDelay: true }, admit);
  server.maxConnections = mostConnections;
  const port = await listenOnLoopback(server, mostConnections);
  // From here on an error is a failed accept, which the client sees.
  server.on("error", () => {});
  return {
    port,
    expect() {
      const ticket = makeToken();
      const arrival = new Promise<Socket | undefined>((resolve) => {
        const arrive = (client?: Socket): void => {
          clearTimeout(timer);
          expected.delete(ticket);
          resolve(client);
        };
        const timer = setTimeout(arrive, TICKET_MS);
        expected.set(ticket, arrive);
      });
      return { ticket, arrival };
    },
    close: () =>
      new Promise((resolve) => {
        server.close(() => resolve());
        for (const arrive of expected.values()) arrive(undefined);
        for (const socket of clients) socket.destroy();
      }),
  };
}
