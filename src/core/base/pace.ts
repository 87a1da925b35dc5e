import { setImmediate as nextTurn } from "node:timers/promises";

/** The longest that one piece of work keeps the event loop to itself. */
const SLICE_MS = 4;

/** Awaited between the steps of long work. Rejects with the reason of its pacer's signal. */
export type Pause = () => Promise<void>;

/** For long work made of synchronous calls: awaiting the result after each step gives the event loop a turn now and then. */
export function pacer(signal?: AbortSignal): Pause {
  let until = Date.now() + SLICE_MS;
  return async () => {
    if (Date.now() < until) return;
    await nextTurn();
    signal?.throwIfAborted();
    until = Date.now() + SLICE_MS;
  };
}

/** Like `map`, but lets the event loop turn now and then. */
export async function mapPaced<Item, Result>(items: Item[], work: (item: Item) => Result): Promise<Result[]> {
  const pause = pacer();
  const results: Result[] = [];
  for (const item of items) {
    results.push(work(item));
    await pause();
  }
  return results;
}
