// For clients that know no proxy. Their lookups come here, and so does each `connect` to another machine, which the broker
// holds until it has an answer. `native/broker/sockets/remote.c` is the other half.
import type { Socket } from "node:net";
import { constants } from "node:os";
import { errnoOf } from "../../base/errors.js";
import type { RemoteConnect, Reply } from "../../helper/questions.js";
import type { Allowlist } from "../allowlist.js";
import type { Reader } from "../dial.js";
import type { Ledger } from "../ledger.js";
import { openStream } from "../outbound.js";
import { carry } from "../carry.js";
import { relayTo } from "../relay.js";
import type { Router } from "../router.js";
import { endpointOf, Refusal, type Target } from "../target.js";
import { serveDns, type Zone } from "./dns.js";
import { openDoor, type Door } from "./door.js";
import { hasOnlyIpv6, namesInHostsFile, namesThisMachine } from "./machine.js";
import { NameTable } from "./name-table.js";

/** As in the stand-in for /etc/resolv.conf. */
const RESOLVER = { address: "198.18.0.1", port: 53 };
/**
 * How long a `connect` is held for its true result. After that it succeeds, and is reset if the result is bad. A
 * non-blocking one may be a whole event loop's, so that is held briefly, and not again while that endpoint does not fail.
 */
const HOLD_MS = { blocking: 50_000, nonBlocking: 1000 };
const MOST_REMEMBERED = 1024;
/** The client's own probes reach only the supervisor. */
const KEEP_ALIVE_MS = 60_000;
const HALF_CLOSED_MS = 30 * 60_000;
const { EACCES, EHOSTUNREACH, ENOBUFS } = constants.errno;
const PASSED_ON = ["ECONNREFUSED", "ENETUNREACH", "ETIMEDOUT"] as const;

export interface DirectParts {
  hosts: Allowlist;
  router: Router;
  ledger: Ledger;
  /** Of connections, and as many for lookups. */
  most: number;
  hostsFile?: string;
}

export class DirectConnections {
  readonly #table: NameTable;
  readonly #zone: Zone;
  readonly #open = new Set<AbortController>();
  /** The endpoints that have not failed since a `connect` was last held for them. */
  readonly #unheld = new Set<string>();
  #door: Promise<Door> | undefined;
  #lookups = 0;
  #closed = false;

  constructor(private readonly parts: DirectParts) {
    const isListed = (host: string): boolean => parts.hosts.hasOnSomePort(host);
    this.#table = new NameTable(isListed);
    this.#zone = {
      addressOf: (name) => (namesThisMachine(name) && !isListed(name) ? "127.0.0.1" : this.#table.addressOf(name)),
      answersIpv6: hasOnlyIpv6,
    };
  }

  /** The answer to the broker's question `remote`. */
  async answer({ address, port, blocks }: RemoteConnect): Promise<Reply> {
    if (this.#closed) return { allowed: false };
    this.#door ??= openDoor(4 * this.parts.most);
    const door = await this.#door;
    if (address === RESOLVER.address && port === RESOLVER.port) return this.#answerLookups(door);
    const host = this.#hostAt(address, port);
    // An address that stands for no name and is not listed. The broker records that itself.
    if (host === undefined || this.#closed) return { allowed: false };
    const target = { host, port, secure: true };
    // probe direct-connections-bounded: false
    if (this.#open.size >= this.parts.most) return this.#overflow(endpointOf(target));
    return this.#connect(door, target, blocks);
  }

  async close(): Promise<void> {
    this.#closed = true;
    for (const controller of this.#open) controller.abort();
    await this.#door?.then(
      (door) => door.close(),
      () => {},
    );
  }

  #hostAt(address: string, port: number): string | undefined {
    const { hosts, hostsFile = "/etc/hosts" } = this.parts;
    const given = this.#table.nameAt(address);
    if (given !== undefined) return given;
    if (hosts.has(address, port)) return address;
    const names = namesInHostsFile(hostsFile, address);
    return names.find((name) => hosts.has(name, port)) ?? names[0];
  }

  #answerLookups(door: Door): Reply {
    if (this.#lookups >= this.parts.most) return this.#overflow("a name lookup");
    const { ticket, arrival } = door.expect();
    const ended = (): void => {
      this.#lookups -= 1;
    };
    this.#lookups += 1;
    void arrival.then((client) => (client ? serveDns(client.on("close", ended), this.#zone) : ended()));
    return leadTo(door, ticket);
  }

  async #connect(door: Door, target: Target, blocks: boolean): Promise<Reply> {
    const controller = new AbortController();
    const end = (): void => {
      controller.abort();
      this.#open.delete(controller);
    };
    this.#open.add(controller);
    // The server's socket stays paused until there is a client, so what it says first waits in the kernel.
    let relay: Reader | undefined;
    const dialling = this.#dial(target, controller.signal, (source, chunk) => relay?.(source, chunk) ?? false);
    const endpoint = endpointOf(target);
    dialling.catch(() => this.#unheld.delete(endpoint));
    const nonBlockingMs = this.#unheld.has(endpoint) ? 0 : HOLD_MS.nonBlocking;
    try {
      await waitAtMost(dialling, blocks ? HOLD_MS.blocking : nonBlockingMs);
    } catch (error) {
      end();
      return failWith(errnoFor(error));
    }
    if (this.#unheld.size >= MOST_REMEMBERED) this.#unheld.clear();
    this.#unheld.add(endpoint);
    const { ticket, arrival } = door.expect();
    const serve = async (client: Socket | undefined): Promise<void> => {
      if (!client) return;
      relay = relayTo(client);
      await join(client, dialling);
    };
    void arrival.then(serve).finally(end);
    return leadTo(door, ticket);
  }

  async #dial(target: Target, signal: AbortSignal, reader: Reader): Promise<Socket> {
    const { hosts, router, ledger } = this.parts;
    // probe direct-name-judged: await router.trusted(target)
    const route = await router.checked(target, hosts, ledger);
    return openStream(route, signal, reader);
  }

  #overflow(target: string): Reply {
    this.parts.ledger.deny({ operation: "connect", target, rule: "too-many-connections" });
    return failWith(ENOBUFS);
  }
}

/** A session may be idle for as long as it likes, until the client has ended: it may then be gone for good. */
async function join(client: Socket, dialling: Promise<Socket>): Promise<void> {
  const origin = await dialling.catch(() => undefined);
  if (!origin) {
    if (!client.destroyed) client.resetAndDestroy();
    return;
  }
  origin.setKeepAlive(true, KEEP_ALIVE_MS);
  origin.once("finish", () => origin.setTimeout(HALF_CLOSED_MS, () => origin.destroy()));
  await carry(client, origin);
}

function leadTo(door: Door, ticket: string): Reply {
  return { allowed: true, text: `${door.port} ${ticket}` };
}

function failWith(errno: number): Reply {
  return { allowed: false, text: String(errno) };
}

function errnoFor(error: unknown): number {
  if (error instanceof Refusal && error.status === 403) return EACCES;
  const code = PASSED_ON.find((each) => each === errnoOf(error));
  return code ? constants.errno[code] : EHOSTUNREACH;
}

/** Rejects if `work` does so in time. */
async function waitAtMost(work: Promise<unknown>, ms: number): Promise<void> {
  let timer: NodeJS.Timeout | undefined;
  const timeUp = new Promise((resolve) => {
    timer = setTimeout(resolve, ms);
  });
  await Promise.race([work, timeUp]).finally(() => clearTimeout(timer));
}
