import type { Limits } from "../../contract/settings.js";
import { Rejection, type Connection } from "./connection.js";
import { check, sd, type Pointer } from "./libsystemd.js";
import { readText, readTextVariant, text, type MethodCall, type Value } from "./message.js";

const MANAGER = {
  destination: "org.freedesktop.systemd1",
  path: "/org/freedesktop/systemd1",
  interface: "org.freedesktop.systemd1.Manager",
};
const BUS = { destination: "org.freedesktop.DBus", path: "/org/freedesktop/DBus", interface: "org.freedesktop.DBus" };
const UNKNOWN_PROPERTY = "org.freedesktop.DBus.Error.PropertyReadOnly";

type Properties = Record<string, Value>;

/** Resolves once the process is in the scope. The method's reply comes earlier, when the job is merely queued. */
export async function startScope(connection: Connection, unit: string, pid: number, limits: Limits): Promise<void> {
  const properties: Properties = {
    Description: text("runcage run"),
    PIDs: { type: "a", signature: "u", items: [{ type: "u", number: pid }] },
    // Otherwise a scope that failed stays loaded until someone resets it.
    CollectMode: text("inactive-or-failed"),
    ...quotaProperties(limits),
  };
  try {
    // Under the default policy an out-of-memory kill stops the whole scope, and the keeper could not report it.
    await startUnit(connection, unit, { ...properties, OOMPolicy: text("continue") });
  } catch (error) {
    if (!(error instanceof Rejection && error.errorName === UNKNOWN_PROPERTY)) throw error;
    // An older systemd has no such policy for scopes, and leaves them running anyway.
    await startUnit(connection, unit, properties);
  }
}

/** The cgroup beneath which the manager makes its units. */
export function managerCgroup(connection: Connection): Promise<string> {
  const args = [text(MANAGER.interface), text("ControlGroup")];
  const call = { ...MANAGER, interface: "org.freedesktop.DBus.Properties", member: "Get", args };
  return connection.exchange([call], (message, isReply) => (isReply ? readTextVariant(message) : undefined));
}

function quotaProperties({ memory, tasks, cpuQuota }: Limits): Properties {
  const count = (number: number): Value => ({ type: "t", number: Math.floor(number) });
  return {
    ...(memory !== undefined && { MemoryMax: count(memory), MemorySwapMax: count(0) }),
    ...(tasks !== undefined && { TasksMax: count(tasks) }),
    ...(cpuQuota !== undefined && { CPUQuotaPerSecUSec: count(cpuQuota * 10_000) }),
  };
}

async function startUnit(connection: Connection, unit: string, properties: Properties): Promise<void> {
  const args: Value[] = [
    text(unit),
    text("fail"),
    { type: "a", signature: "(sv)", items: Object.entries(properties).map(([name, value]) => property(name, value)) },
    { type: "a", signature: "(sa(sv))", items: [] },
  ];
  const start = { ...MANAGER, member: "StartTransientUnit", args };
  // The manager sends every signal down a direct connection unasked.
  const calls = connection.direct ? [start] : [watchJobs(unit), start];
  const result = await connection.exchange(calls, (message) => jobResult(message, unit));
  if (result !== "done") throw new Error(`starting ${unit} ended as "${result}", and its journal says why`);
}

function watchJobs(unit: string): MethodCall {
  const rule = `type='signal',sender='${MANAGER.destination}',member='JobRemoved',arg2='${unit}'`;
  return { ...BUS, member: "AddMatch", args: [text(rule)] };
}

function property(name: string, value: Value): Value {
  const signature = "items" in value ? value.type + value.signature : value.type;
  return { type: "r", signature: "sv", items: [text(name), { type: "v", signature, items: [value] }] };
}

function jobResult(message: Pointer, unit: string): string | undefined {
  if (sd.isSignal(message, MANAGER.interface, "JobRemoved") <= 0) return undefined;
  check(sd.skip(message, "uo"));
  return readText(message) === unit ? readText(message) : undefined;
}
