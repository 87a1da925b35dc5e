import { once } from "node:events";
import { createServer, type Socket } from "node:net";
import { messageOf } from "../../base/errors.js";
import { controlPath, receiveLine, sendLine, type ControlAnswer } from "./socket.js";

/** Rejects with the reason, if the hosts were not given. */
type Allow = (hosts: string[]) => Promise<void>;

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
    await allow(hostsOf(await receiveLine(socket)));
  } catch (error) {
    answer.refusal = messageOf(error);
  }
  sendLine(socket, answer);
  socket.destroySoon();
}

function hostsOf(request: unknown): string[] {
  const { hosts, ...rest } = Object(request) as { hosts?: unknown };
  const isList = Array.isArray(hosts) && hosts.length > 0 && hosts.every((host) => typeof host === "string");
  // probe request-checked: false
  const hasOtherKeys = Object.keys(rest).length > 0;
  if (isList && !hasOtherKeys) return hosts;
  throw new Error("the request is no list of hosts. Use the runcage that started the run");
}
