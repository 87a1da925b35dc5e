import { once } from "node:events";
import { mkdirSync } from "node:fs";
import { createServer } from "node:net";
import { dirname } from "node:path";
import { onTestFinished } from "vitest";

/** A Unix socket that is no systemd manager. By default it reads and never answers. */
export async function listen(path, onConnection = (socket) => socket.resume()) {
  mkdirSync(dirname(path), { recursive: true });
  const server = createServer((socket) => onConnection(socket.on("error", () => socket.destroy())));
  onTestFinished(() => void server.close());
  await once(server.listen(path), "listening");
  return path;
}
