import { request, type ClientRequest, type IncomingMessage } from "node:http";
import type { Socket } from "node:net";
import { dial, type Reader } from "./dial.js";
import type { Route } from "./router.js";
import { authorityOf, endpointOf, Refusal } from "./target.js";

const MAX_REPLY_HEADER_BYTES = 65_536;

export interface RequestHead {
  method: string;
  path: string;
  /** Flat names and values, without `Host`: that is always the route's. */
  headers: string[];
}

/** A paused byte stream to the route's target. `reader` takes effect only where there is no upstream proxy. */
export async function openStream(route: Route, signal: AbortSignal, reader?: Reader): Promise<Socket> {
  const { target, upstream } = route;
  if (!upstream) return dial(route, target.port, signal, reader);
  const path = endpointOf(target);
  const head = { method: "CONNECT", path, headers: ["Host", path, ...upstream.headers] };
  const asking = requestOn(await connectFirstHop(route, signal), head).end();
  return new Promise((resolve, reject) => {
    asking.on("error", reject).on("connect", ({ statusCode = 0 }: IncomingMessage, socket: Socket, early: Buffer) => {
      if (statusCode < 200 || statusCode > 299) return reject(upstreamRefusal(statusCode));
      socket.pause().unshift(early);
      resolve(socket);
    });
  });
}

/** Starts a request on a connection of its own, which `signal` closes. The caller writes the body and ends it. */
export async function openRequest(
  route: Route,
  head: RequestHead,
  signal: AbortSignal,
  reader?: Reader,
): Promise<ClientRequest> {
  const { target, upstream } = route;
  const headers = ["Host", authorityOf(target), ...head.headers];
  if (upstream && !target.secure) {
    const path = `http://${authorityOf(target)}${head.path}`;
    const socket = await connectFirstHop(route, signal);
    return requestOn(socket, { ...head, path, headers: [...headers, ...upstream.headers] });
  }
  const stream = await openStream(route, signal, target.secure ? undefined : reader);
  return requestOn(target.secure ? await route.startTls(stream, target.host) : stream, { ...head, headers });
}

export function upstreamRefusal(status: number): Refusal {
  return new Refusal(
    502,
    `The host's own proxy answered ${status}. Check its rules, and HTTPS_PROXY outside the cage.`,
  );
}

async function connectFirstHop({ target, upstream, addresses, startTls }: Route, signal: AbortSignal): Promise<Socket> {
  const hop = upstream?.target ?? target;
  const socket = await dial({ addresses }, hop.port, signal);
  return hop.secure ? startTls(socket, hop.host) : socket;
}

function requestOn(socket: Socket, head: RequestHead): ClientRequest {
  const outgoing = request({ ...head, maxHeaderSize: MAX_REPLY_HEADER_BYTES, createConnection: () => socket });
  return outgoing.once("socket", () => socket.resume());
}
