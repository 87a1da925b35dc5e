import { check, output, sd, type Pointer } from "./libsystemd.js";

/** A D-Bus value, tagged with its type code. */
export type Value =
  | { type: "s"; text: string }
  | { type: "u" | "t"; number: number }
  | { type: "a" | "r" | "v"; signature: string; items: Value[] };

export interface MethodCall {
  destination: string;
  path: string;
  interface: string;
  member: string;
  args: Value[];
}

/** Queues a call. Returns the cookie that its reply will carry. */
export function sendCall(bus: Pointer, call: MethodCall): number {
  const message = output<Pointer>((place) =>
    sd.newCall(bus, place, call.destination, call.path, call.interface, call.member),
  );
  try {
    // A bus without a manager must say so, not try to start one.
    check(sd.setAutoStart(message, 0));
    for (const value of call.args) append(message, value);
    return output<number>((place) => sd.send(bus, message, place));
  } finally {
    sd.freeMessage(message);
  }
}

export function text(value: string): Value {
  return { type: "s", text: value };
}

export function readText(message: Pointer): string {
  return output<string>((place) => sd.readText(message, "s".charCodeAt(0), place));
}

export function readTextVariant(message: Pointer): string {
  check(sd.enterContainer(message, "v".charCodeAt(0), "s"));
  return readText(message);
}

function append(message: Pointer, value: Value): void {
  const code = value.type.charCodeAt(0);
  if ("items" in value) {
    check(sd.openContainer(message, code, value.signature));
    for (const item of value.items) append(message, item);
    check(sd.closeContainer(message));
  } else if ("text" in value) {
    check(sd.append(message, code, Buffer.from(`${value.text}\0`)));
  } else {
    const bytes = value.type === "t" ? BigUint64Array.of(BigInt(value.number)) : Uint32Array.of(value.number);
    check(sd.append(message, code, bytes));
  }
}
