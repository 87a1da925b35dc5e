import { once } from "node:events";
import { createServer, type Socket } from "node:net";
import { messageOf } from "../../base/errors.js";
import { controlPath, receiveLine, sendLine, type ControlAnswer, type ControlRequest } from "./socket.js";

/** Rejects with the reason, if nothing was given. */
type Allow = (request: ControlRequest) => Promise<void>;

/** Listens for `runcage allow` in a run's root directory, and gives the function that ends that. */
export async function listenForRequests(directory: string, allow: Allow): Promise<() => void> {
  const clients = new Set<Socket>();
  const server = createServer((socket) => {
    clients.add(socket);
    socket.on("error", () => socket.destroy());
    socket.on("close", () => clients.delete(socket));
    void serve(socket, allow);
  });
  const { path, release } = controlPath(directory);
  const close = (): void => {
    // This removes the socket by its path, so the descriptor goes after it.
    server.close();
    for (const socket of clients) socket.destroy();
    release();
  };
  try {
    await once(server.listen({ path, exclusive: true }), "listening");
  } catch (error) {
    close();
    throw error;
  }
  // From here on an error is a failed accept, which the client sees.
  server.on("error", () => {});
  return close;
}

async function serve(socket: Socket, allow: Allow): Promise<void> {
  const answer: ControlAnswer = {};
  try {
    sendLine(socket, {});
    await allow(checked(await receiveLine(socket)));
  } catch (error) {
    answer.refusal = messageOf(error);
  }
  sendLine(socket, answer);
  socket.destroySoon();
}

function checked(request: unknown): ControlRequest {
  const { hosts, sockets = [], keep = [], ...rest } = Object(request) as Record<string, unknown>;
  const areLists = isTextList(hosts) && isTextList(sockets) && isTextList(keep);
  const isRequest = areLists && hosts.length + sockets.length + keep.length > 0;
  // probe request-checked: false
  const hasOtherKeys = Object.keys(rest).length > 0;
  if (isRequest && !hasOtherKeys)
    return { hosts, ...(sockets.length > 0 && { sockets }), ...(keep.length > 0 && { keep }) };
  throw new Error("the request is no list of hosts or variables. Use the runcage that started the run");
}

function isTextList(value: unknown): value is string[] {
  return Array.isArray(value) && value.every((entry) => typeof entry === "string");
}
