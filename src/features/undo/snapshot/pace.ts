import { setImmediate } from "node:timers/promises";
import type { Pause } from "../store/objects.js";

const SLICE_MS = 8;

/** For long work made of synchronous calls: awaiting the result now and then gives the event loop a turn. */
export function pacer(signal?: AbortSignal): Pause {
  let until = Date.now() + SLICE_MS;
  return async () => {
    if (Date.now() < until) return;
    await setImmediate();
    signal?.throwIfAborted();
    until = Date.now() + SLICE_MS;
  };
}
