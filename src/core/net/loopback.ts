import { once } from "node:events";
import type { AddressInfo, Server } from "node:net";

export const PROXY_ADDRESS = "127.0.0.1";
/** To one run's proxy, at once. */
export const MOST_CONNECTIONS = 256;

/** Has the server listen on a free port of `PROXY_ADDRESS`, and gives that port. */
export async function listenOnLoopback(server: Server, backlog?: number): Promise<number> {
  // Without `exclusive`, the workers of a cluster would share one port between their runs.
  await once(server.listen({ host: PROXY_ADDRESS, port: 0, exclusive: true, backlog }), "listening");
  return (server.address() as AddressInfo).port;
}
