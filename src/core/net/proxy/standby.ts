import { createServer, type Socket } from "node:net";
import { messageOf } from "../../base/errors.js";
import type { HostRule } from "../../contract/settings.js";
import { makeToken } from "../credentials.js";
import { listenOnLoopback, MOST_CONNECTIONS, PROXY_ADDRESS } from "../loopback.js";
import type { Proxy, ProxyOptions } from "./proxy.js";
import { standbyVariables } from "./variables.js";

/**
 * The proxy of a run that has no hosts yet. A command's variables cannot change, so it needs the address from its
 * start. But most such runs never connect, so this only listens, and starts the real proxy for the first that does.
 */
export async function standByAsProxy(options: ProxyOptions): Promise<Proxy> {
  const token = makeToken();
  const hosts: HostRule[] = [];
  const clients = new Set<Socket>();
  let starting: Promise<Proxy> | undefined;
  let proxy: Proxy | undefined;

  const start = async (): Promise<Proxy> => {
    const { startProxy } = await import("./proxy.js");
    proxy = await startProxy({ ...options, token });
    proxy.allow(hosts);
    return proxy;
  };
  const admit = (socket: Socket): void => {
    clients.add(socket);
    socket.on("error", () => socket.destroy()).on("close", () => clients.delete(socket));
    starting ??= start();
    starting.then(
      (started) => {
        if (socket.destroyed) return;
        started.admit(socket);
        socket.resume();
      },
      (error: unknown) => socket.resume().end(`HTTP/1.1 502 Bad Gateway\r\n\r\nruncage: ${messageOf(error)}\n`),
    );
  };

  const server = createServer({ allowHalfOpen: true, noDelay: true, pauseOnConnect: true }, admit);
  server.maxConnections = MOST_CONNECTIONS;
  const port = await listenOnLoopback(server);
  const overflow = (): void =>
    options.onDenial?.({ operation: "connect", target: `${PROXY_ADDRESS}:${port}`, rule: "too-many-connections" });
  server.on("drop", overflow).on("error", overflow);
  return {
    port,
    async answerConnect(asked) {
      if (!server.listening) return { allowed: false };
      starting ??= start();
      return (await starting).answerConnect(asked);
    },
    env: standbyVariables(port, token),
    apis: [],
    direct: [],
    admit,
    allow(more) {
      if (proxy) proxy.allow(more);
      else hosts.push(...more);
    },
    denials: () => proxy?.denials() ?? [],
    denialsDropped: () => proxy?.denialsDropped() ?? false,
    connections: () => proxy?.connections() ?? [],
    async close() {
      server.close();
      for (const socket of clients) socket.destroy();
      await starting?.catch(() => undefined);
      await proxy?.close();
    },
  };
}
