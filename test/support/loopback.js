import { once } from "node:events";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";

/** An HTTP server on a free loopback port that records each request and hands it, with its body read, to `respond`. */
export async function serveOnLoopback(respond) {
  const requests = [];
  const server = createServer(async (incoming, response) => {
    const raw = await text(incoming).catch(() => "");
    const request = { method: incoming.method, url: incoming.url, headers: incoming.headers, raw, body: parse(raw) };
    requests.push(request);
    await respond(request, response);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const close = () => new Promise((done) => server.close(done).closeAllConnections());
  return { origin: `http://127.0.0.1:${server.address().port}`, requests, close };
}

export function sendJson(response, status, value) {
  response.writeHead(status, { "content-type": "application/json" }).end(JSON.stringify(value));
}

/** Starts a stream of server-sent events, and leaves it open. */
export function sendEvents(response, events) {
  response.writeHead(200, { "content-type": "text/event-stream" });
  for (const event of events) {
    response.write(`${event.type ? `event: ${event.type}\n` : ""}data: ${JSON.stringify(event)}\n\n`);
  }
}

function parse(raw) {
  try {
    return JSON.parse(raw);
  } catch {
    return undefined;
  }
}
