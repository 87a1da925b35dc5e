import type { IncomingMessage } from "node:http";
import { openRequest } from "../outbound.js";
import type { Hub } from "./hubs.js";
import { Forbidden } from "./writes.js";

/** GitHub takes texts of up to 65,536 characters. */
const MOST_BODY_BYTES = 1024 ** 2;

export interface ApiRequest {
  method: string;
  path: string;
  headers: Record<string, string>;
  body?: object;
}

/** Sends a request that is made here from its first byte, with the token. A redirect is not followed. */
export async function askHub(
  hub: Hub,
  { method, path, headers, body }: ApiRequest,
  signal: AbortSignal,
): Promise<IncomingMessage> {
  const { header, value } = await hub.credential();
  const route = await (await hub.router()).trusted(hub.api);
  const bytes = body && Buffer.from(JSON.stringify(body));
  const framing = bytes && {
    "content-type": "application/json; charset=utf-8",
    "content-length": String(bytes.length),
  };
  const all = { "user-agent": "runcage", ...headers, ...framing, "accept-encoding": "identity", [header]: value };
  const outgoing = await openRequest(route, { method, path, headers: Object.entries(all).flat() }, signal);
  const reply = await new Promise<IncomingMessage>((resolve, reject) => {
    outgoing.on("response", resolve).on("error", reject).end(bytes);
  });
  if (reply.statusCode === 401) throw hub.rejected();
  return reply;
}

/** Undefined if it is no JSON. A body past the limit is read to its end, so that its sender gets the answer. */
export async function readJson(message: IncomingMessage): Promise<unknown> {
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of message as AsyncIterable<Buffer>) {
    size += chunk.length;
    if (size <= MOST_BODY_BYTES) chunks.push(chunk);
  }
  if (size > MOST_BODY_BYTES) throw new Forbidden(`more than ${MOST_BODY_BYTES} bytes at once`);
  try {
    return JSON.parse(
      Buffer.concat(chunks)
        .toString()
        .replace(/^\ufeff/, "") || "{}",
    );
  } catch {
    return undefined;
  }
}
