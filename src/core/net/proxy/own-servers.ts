// Some clients send loopback addresses to the proxy whatever NO_PROXY says. The broker would have let them reach the
// run's own servers, so the proxy does too.
import { readFileSync } from "node:fs";
import { readdir, readFile, readlink } from "node:fs/promises";
import { ignoring } from "../../base/errors.js";
import { isLoopback } from "../addresses.js";
import type { Target } from "../target.js";

/** The kernel tries a handshake again after a second, and by then the port may be another program's. */
export const FIRST_HANDSHAKE_MS = 800;

const COLUMN = { local: 1, state: 3, inode: 9 };
const LISTENING = "0A";
/** Addresses as /proc/net spells them on a little-endian machine. */
const ANY_IPV4 = "00000000";
const ANY_IPV6 = ANY_IPV4.repeat(4);
const LOOPBACK_IPV6 = `${ANY_IPV4.repeat(3)}01000000`;

interface Listener {
  address: string;
  /** As the link of a descriptor names it. */
  socket: string;
}

/** Whether a process below the keeper listens on this loopback target, and no other process on its port. */
export async function isOwnServer(keeper: number, { host, port }: Target): Promise<boolean> {
  if (!isLoopback(host) || listenersOn(port).length === 0) return false;
  const processes = await descendantsOf(keeper);
  const descriptors = await Promise.all(processes.map(descriptorsOf));
  const held = new Set(descriptors.flat());
  // Read last, so that the connection follows at once.
  const listeners = listenersOn(port);
  // A table that changes while it is read may skip a row. So one of the run's must take the address, which leaves
  // none for another program. `::` does not count for IPv4: the table does not show whether it is IPv6-only.
  const taking = host === "::1" ? [LOOPBACK_IPV6, ANY_IPV6] : [inProcSpelling(host), ANY_IPV4];
  const isTaken = listeners.some(({ address }) => taking.includes(address));
  // probe proxy-own-servers-only: true
  const areAllOwn = listeners.every(({ socket }) => held.has(socket));
  return isTaken && areAllOwn;
}

function listenersOn(port: number): Listener[] {
  return ["tcp", "tcp6"].flatMap(rowsOf).flatMap((row) => {
    const columns = row.trim().split(/\s+/);
    const [address = "", digits = ""] = columns[COLUMN.local]?.split(":") ?? [];
    const listens = columns[COLUMN.state] === LISTENING && parseInt(digits, 16) === port;
    return listens ? { address, socket: `socket:[${columns[COLUMN.inode]}]` } : [];
  });
}

function rowsOf(table: string): string[] {
  // A kernel without IPv6 has no such table.
  return ignoring(["ENOENT"], () => readFileSync(`/proc/self/net/${table}`, "latin1").split("\n")) ?? [];
}

function inProcSpelling(ipv4: string): string {
  return Buffer.from(ipv4.split(".").map(Number).reverse()).toString("hex").toUpperCase();
}

/** A process that ends meanwhile, or cannot be looked at, is left out, and its sockets then count as foreign. */
async function descendantsOf(pid: number | string): Promise<string[]> {
  const threads = await readdir(`/proc/${pid}/task`).catch(() => []);
  const lists = threads.map((thread) => readFile(`/proc/${pid}/task/${thread}/children`, "latin1").catch(() => ""));
  const children = (await Promise.all(lists)).join(" ").split(" ").filter(Boolean);
  return [...children, ...(await Promise.all(children.map(descendantsOf))).flat()];
}

async function descriptorsOf(pid: string): Promise<string[]> {
  const numbers = await readdir(`/proc/${pid}/fd`).catch(() => []);
  return Promise.all(numbers.map((number) => readlink(`/proc/${pid}/fd/${number}`).catch(() => "")));
}
