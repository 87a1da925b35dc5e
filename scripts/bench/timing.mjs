/**
 * Gives each contender's median time in milliseconds. They take turns, in an order that rotates, so that drift and
 * what one leaves behind hit all alike. A contender that returns a number has timed itself.
 */
export async function medians(contenders, rounds, { warmUp = 1, before } = {}) {
  const names = Object.keys(contenders).filter((name) => contenders[name]);
  const samples = Object.fromEntries(names.map((name) => [name, []]));
  for (let round = -warmUp; round < rounds; round++) {
    for (const at of names.keys()) {
      const name = names[(at + round + warmUp) % names.length];
      await before?.();
      const started = performance.now();
      const result = await contenders[name]();
      if (round >= 0) samples[name].push(typeof result === "number" ? result : performance.now() - started);
    }
  }
  return Object.fromEntries(names.map((name) => [name, median(samples[name])]));
}

function median(values) {
  const sorted = values.toSorted((one, other) => one - other);
  return (sorted[(sorted.length - 1) >> 1] + sorted[sorted.length >> 1]) / 2;
}
