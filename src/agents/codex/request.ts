import type { IncomingMessage } from "node:http";
import type { Settings } from "../../core/contract/settings.js";
import { openRequest } from "../../core/net/outbound.js";
import { createRouter } from "../../core/net/router.js";
import { parseUrl } from "../../core/net/target.js";
import { readTail } from "../turn/output.js";

export interface HttpRequest {
  method: "GET" | "POST";
  /** Flat names and values. */
  headers: string[];
  body?: string;
  signal?: AbortSignal | undefined;
}

export interface HttpResponse {
  status: number;
  body: string;
}

/** Generous, since giving up on a refresh whose answer is on its way loses the login. */
const PATIENCE = 60_000;
const MOST_BYTES = 1024 * 1024;

/** A request of the supervisor's own. It follows no redirect, which would carry the token elsewhere. */
export async function sendRequest(settings: Settings, url: URL, asked: HttpRequest): Promise<HttpResponse> {
  const { method, body, signal } = asked;
  const { target, path } = parseUrl(url.href);
  const length = body === undefined ? [] : ["Content-Length", String(Buffer.byteLength(body))];
  const headers = [...asked.headers, ...length, "User-Agent", "runcage"];
  const connection = new AbortController();
  const giveUp = (): void => connection.abort();
  const timer = setTimeout(giveUp, PATIENCE);
  signal?.addEventListener("abort", giveUp);
  try {
    signal?.throwIfAborted();
    const route = await createRouter(settings.hostEnv).trusted(target);
    const request = await openRequest(route, { method, path, headers }, connection.signal);
    const response = await new Promise<IncomingMessage>((resolve, reject) => {
      request.on("error", reject).on("response", resolve).end(body);
    });
    return { status: response.statusCode ?? 0, body: await readTail(response, MOST_BYTES) };
  } finally {
    clearTimeout(timer);
    signal?.removeEventListener("abort", giveUp);
    giveUp();
  }
}
