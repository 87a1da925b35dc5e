import { setImmediate as nextTurn, setTimeout as sleep } from "node:timers/promises";
import { check, errorOf, output, sd, type Pointer } from "./libsystemd.js";
import { sendCall, type MethodCall } from "./message.js";
import type { ManagerSocket } from "./sockets.js";

/** The same as systemd's own tools allow a call. */
const PATIENCE_MS = 25_000;
const MESSAGES_PER_TURN = 32;
const SOL_SOCKET = 1;
const SO_PEERCRED = 17;

/** An error reply, as opposed to a connection that failed. */
export class Rejection extends Error {
  constructor(
    readonly errorName: string,
    text: string | null,
  ) {
    super(text ?? errorName);
  }
}

/** Looks at a message that is valid only during the call. Anything but undefined ends the wait. */
export type Reader<Result> = (message: Pointer, isReply: boolean) => Result | undefined;

export interface Connection {
  direct: boolean;
  /** Sends the calls and shows `read` what arrives, with the last call's reply marked. An error reply rejects. */
  exchange<Result>(calls: MethodCall[], read: Reader<Result>): Promise<Result>;
}

/** Holds a connection of its own to each socket in turn, until `talk` succeeds on one. All share one deadline. */
export async function withManager<Result>(
  sockets: ManagerSocket[],
  talk: (connection: Connection) => Promise<Result>,
  patienceMs = PATIENCE_MS,
): Promise<Result> {
  const deadline = performance.now() + patienceMs;
  const failures: string[] = [];
  for (const { path, direct } of sockets) {
    const bus = output<Pointer>((place) => sd.create(place));
    try {
      connect(bus, path, direct);
      return await talk({ direct, exchange: (calls, read) => exchange(bus, calls, read, deadline) });
    } catch (error) {
      failures.push(`${path}: ${(error as Error).message.replace(/\.$/, "")}`);
    } finally {
      // Closing first drops the queued messages, each of which holds a reference to the bus.
      sd.close(bus);
      sd.free(bus);
    }
    if (performance.now() > deadline) break;
  }
  throw new Error(`the systemd manager could not be used (${failures.join("; ")}).`);
}

function connect(bus: Pointer, path: string, direct: boolean): void {
  const escaped = Buffer.from(path).toString("hex").replace(/../g, "%$&");
  check(sd.setAddress(bus, `unix:path=${escaped}`));
  check(sd.setBusClient(bus, direct ? 0 : 1));
  check(sd.start(bus));
  // A container may be handed its host's socket. There our pid names another process, which would be moved and limited.
  if (peerPid(bus) === 0) throw new Error("it belongs to another PID namespace");
}

/** Zero where the peer cannot be seen from this PID namespace. */
function peerPid(bus: Pointer): number | undefined {
  const credentials = new Int32Array(3);
  sd.socketOption(
    check(sd.descriptor(bus)),
    SOL_SOCKET,
    SO_PEERCRED,
    credentials,
    Uint32Array.of(credentials.byteLength),
  );
  return credentials[0];
}

async function exchange<Result>(
  bus: Pointer,
  calls: MethodCall[],
  read: Reader<Result>,
  deadline: number,
): Promise<Result> {
  const cookies = calls.map((call) => sendCall(bus, call));
  const startedAt = performance.now();
  for (let handled = 1; ; handled++) {
    const place: [Pointer | null] = [null];
    const progressed = check(sd.process(bus, place)) > 0;
    const result = place[0] ? consume(place[0], cookies, read) : undefined;
    if (result !== undefined) return result;
    if (progressed && handled % MESSAGES_PER_TURN !== 0) continue;
    const now = performance.now();
    if (now > deadline) throw new Error("no answer in time");
    // Node cannot watch a foreign descriptor, and a waiting call would take one of its four pool threads for each run.
    await (progressed ? nextTurn() : sleep(Math.min((now - startedAt) / 16, 50)));
  }
}

function consume<Result>(message: Pointer, cookies: number[], read: Reader<Result>): Result | undefined {
  try {
    const cookie = [0];
    const answered = sd.replyCookie(message, cookie) >= 0 ? cookies.indexOf(cookie[0]!) : -1;
    if (answered >= 0 && sd.isError(message, null) > 0) throw new Rejection(...errorOf(message));
    return read(message, answered === cookies.length - 1);
  } finally {
    sd.freeMessage(message);
  }
}
