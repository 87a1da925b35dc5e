import { once } from "node:events";
import { createServer, type AddressInfo, type Server, type Socket } from "node:net";
import { makeToken, presents } from "../credentials.js";

const GREETING_MS = 30_000;

/**
 * A second way into the proxy, for clients that cannot be given a password, such as the JVM. The run's broker makes every
 * connection of the run, and sends the greeting ahead of the client's bytes. Nobody else knows it, the run included.
 */
export interface GreetedPort {
  port: number;
  greeting: string;
  /** Whether the connection came in here. */
  has(socket: Socket): boolean;
  close(): Promise<void>;
}

/** `admit` gets each connection paused, with the greeting taken off. */
export async function listenForGreetings(admit: (socket: Socket) => void, limit: number): Promise<GreetedPort> {
  const greeting = makeToken();
  const clients = new Set<Socket>();
  const server = createServer({ allowHalfOpen: true, noDelay: true }, (socket) => {
    clients.add(socket);
    socket.on("error", () => socket.destroy()).on("close", () => clients.delete(socket));
    awaitGreeting(socket, greeting, admit);
  });
  server.maxConnections = limit;
  await once(server.listen({ host: "127.0.0.1", port: 0, exclusive: true }), "listening");
  // From here on an error is a failed accept, which the client sees.
  server.on("error", () => {});
  const { port } = server.address() as AddressInfo;
  return { port, greeting, has: (socket) => clients.has(socket), close: () => close(server, clients) };
}

/** The broker sends it in one piece, so the first bytes to arrive hold all of it. */
function awaitGreeting(socket: Socket, greeting: string, admit: (socket: Socket) => void): void {
  const drop = (): void => void socket.destroy();
  socket.setTimeout(GREETING_MS, drop).once("end", drop);
  socket.once("data", (first: Buffer) => {
    // probe greeting-required: false
    if (!presents(first.toString("latin1", 0, greeting.length), greeting)) return drop();
    socket.setTimeout(0, drop).off("end", drop).pause();
    socket.unshift(first.subarray(greeting.length));
    admit(socket);
  });
}

function close(server: Server, clients: Set<Socket>): Promise<void> {
  return new Promise((resolve) => {
    server.close(() => resolve());
    for (const socket of clients) socket.destroy();
  });
}
