import { createServer, STATUS_CODES, type IncomingMessage, type Server, type ServerResponse } from "node:http";
import type { Socket } from "node:net";
import { errnoOf } from "../../base/errors.js";
import type { Exchange } from "../forward.js";
import { listenOnLoopback } from "../loopback.js";
import { Refusal } from "../target.js";

// probe proxy-headers-bounded: 32_768_000
const MAX_HEADER_BYTES = 32_768;
const MAX_PIPELINED = 16;
const KEEP_ALIVE_MS = 120_000;

export interface Bounds {
  connections: number;
  headersMs: number;
  idleMs: number;
}

/** Each rejects, before it has answered, to have the server answer with the error. */
export interface Handlers {
  request(exchange: Exchange): Promise<void>;
  connect(request: IncomingMessage, early: Buffer, signal: AbortSignal): Promise<void>;
  /** A connection was closed because there were too many. */
  overflow(): void;
}

export interface Listening {
  port: number;
  /** Serves a connection that was accepted elsewhere. */
  admit(socket: Socket): void;
  close(): Promise<void>;
}

/** Listens on a free loopback port. It owns the bounds and the clean-up; the handlers own the policy. */
export async function listen(handlers: Handlers, bounds: Bounds): Promise<Listening> {
  const server = createBoundedServer(bounds);
  const clients = new Set<Socket>();
  const tunnels = new Set<AbortController>();
  const queued = new WeakMap<Socket, number>();

  server.on("drop", () => handlers.overflow());
  server.on("connection", (socket: Socket) => {
    clients.add(socket);
    socket.on("error", () => socket.destroy()).on("close", () => clients.delete(socket));
  });
  server.on("request", (request, response) => {
    const { socket } = request;
    const waiting = queued.get(socket) ?? 0;
    if (waiting >= MAX_PIPELINED) {
      socket.destroy();
      return;
    }
    queued.set(socket, waiting + 1);
    response.on("close", () => queued.set(socket, (queued.get(socket) ?? 1) - 1));
    // Pipelined requests take turns, so that one connection in is at most one connection out.
    if (response.socket) answer(request, response, handlers);
    else response.once("socket", () => process.nextTick(answer, request, response, handlers));
  });
  server.on("connect", (request: IncomingMessage, socket: Socket, early: Buffer) => {
    // A tunnel may outlast its client while the last bytes drain, so tunnels are counted too.
    if (tunnels.size >= bounds.connections) {
      handlers.overflow();
      socket.destroy();
      return;
    }
    const controller = new AbortController();
    tunnels.add(controller);
    socket.setTimeout(bounds.idleMs, () => socket.destroy());
    socket.on("close", () => {
      if (!socket.writableFinished) controller.abort();
    });
    void handlers
      .connect(request, early, controller.signal)
      .catch((error: unknown) => refuseTunnel(socket, error))
      .finally(() => {
        controller.abort();
        tunnels.delete(controller);
      });
  });

  const port = await listenOnLoopback(server);
  // From here on an error is a failed accept, for want of descriptors.
  server.on("error", () => handlers.overflow());
  return {
    port,
    admit: (socket) => void server.emit("connection", socket),
    close: () =>
      new Promise((resolve) => {
        server.close(() => resolve());
        for (const controller of tunnels) controller.abort();
        for (const socket of clients) socket.destroy();
      }),
  };
}

function createBoundedServer({ connections, headersMs, idleMs }: Bounds): Server {
  const server = createServer({
    maxHeaderSize: MAX_HEADER_BYTES,
    insecureHTTPParser: false,
    keepAliveTimeout: Math.min(KEEP_ALIVE_MS, idleMs),
    connectionsCheckingInterval: Math.ceil(headersMs / 4),
    requireHostHeader: false,
    // An upload may take as long as it keeps moving.
    requestTimeout: 0,
  });
  server.headersTimeout = headersMs;
  // probe proxy-connections-bounded: remove
  server.maxConnections = connections;
  return server.setTimeout(idleMs);
}

function answer(request: IncomingMessage, response: ServerResponse, handlers: Handlers): void {
  if (request.socket.destroyed) return;
  const controller = new AbortController();
  response.on("close", () => controller.abort());
  handlers.request({ request, response, signal: controller.signal }).catch((error: unknown) => {
    if (response.headersSent) {
      response.destroy();
      return;
    }
    const { status, headers, body } = replyFor(error);
    response.writeHead(status, STATUS_CODES[status], headers).end(body);
  });
}

function refuseTunnel(socket: Socket, error: unknown): void {
  const { status, headers, body } = replyFor(error);
  const lines = Object.entries({ ...headers, Connection: "close" }).map(([name, value]) => `${name}: ${value}\r\n`);
  // Clients drop the body of a refused CONNECT, but many of them show its status text.
  const why = status === 403 ? ` (${body.trim().replace(/[^ -~]/g, "?")})` : "";
  socket.resume().write(`HTTP/1.1 ${status} ${STATUS_CODES[status]}${why}\r\n${lines.join("")}\r\n${body}`);
  socket.destroySoon();
}

function replyFor(error: unknown): { status: number; headers: Record<string, string>; body: string } {
  const { status, message } = error instanceof Refusal ? error : unreachable(error);
  const body = `runcage: ${message}\n`;
  const headers = { "Content-Type": "text/plain; charset=utf-8", "Content-Length": String(Buffer.byteLength(body)) };
  const challenge = { "Proxy-Authenticate": 'Basic realm="runcage"' };
  return { status, headers: status === 407 ? { ...headers, ...challenge } : headers, body };
}

/** The code says enough. A message could quote an address of the host's network, or what a server sent. */
function unreachable(error: unknown): Refusal {
  const code = errnoOf(error) ?? "no answer";
  return new Refusal(502, `The host is allowed, but the request to it failed (${code}).`);
}
