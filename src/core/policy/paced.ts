/** The longest that one survey keeps the event loop to itself. */
const SLICE_MS = 4;

/** Like `map`, but lets the event loop turn now and then. */
export async function mapPaced<Item, Result>(items: Item[], work: (item: Item) => Result): Promise<Result[]> {
  const results: Result[] = [];
  let until = Date.now() + SLICE_MS;
  for (const item of items) {
    results.push(work(item));
    if (Date.now() < until) continue;
    await new Promise((resolve) => setImmediate(resolve));
    until = Date.now() + SLICE_MS;
  }
  return results;
}
