// The socket on which a run's supervisor hears `runcage allow`. It lies in the run's root directory, which only this
// user can enter. No run can use it, whatever it may read or write: a run connects only to Unix sockets that it bound
// itself or that are listed, this one cannot be listed, and without the broker a run has none.
//
// Each side says one line of JSON at a time: the supervisor a greeting, the client its request, the supervisor its
// answer. The client waits for the greeting, so that a stopped supervisor finds no stale request when it goes on.
import type { Allowance } from "../../contract/live.js";
import { closeSync, constants, openSync } from "node:fs";
import type { Socket } from "node:net";
import { fsPath } from "../../base/names.js";

const LONGEST_LINE = 65_536;

export type ControlRequest = Omit<Allowance, "by">;

export interface ControlAnswer {
  /** Why nothing was allowed. */
  refusal?: string;
}

/** A socket's path must fit in 107 bytes, so it goes through a descriptor of its directory, until `release`. */
export function controlPath(directory: string): { path: string; release(): void } {
  const fd = openSync(fsPath(directory), constants.O_RDONLY | constants.O_DIRECTORY | constants.O_NOFOLLOW);
  return { path: `/proc/self/fd/${fd}/control`, release: () => closeSync(fd) };
}

export function sendLine(socket: Socket, message: object): void {
  socket.write(`${JSON.stringify(message)}\n`);
}

/** Rejects if the socket fails or closes first. */
export async function receiveLine(socket: Socket): Promise<unknown> {
  let line = "";
  for await (const chunk of socket.setEncoding("utf8").iterator({ destroyOnReturn: false })) {
    line += chunk as string;
    if (line.length > LONGEST_LINE) throw new Error("the request is too long");
    if (line.endsWith("\n")) return JSON.parse(line);
  }
  throw new Error("the connection was closed");
}
