/**
 * Gives each contender's median time in milliseconds. They take turns, in an order that rotates, so that drift and
 * what one leaves behind hit all alike. A contender that returns a number has timed itself, and one that returns
 * `{ times: { NAME: ms } }` has done so more than once. `fewer` has the number of rounds for those that sit some out.
 */
export async function medians(contenders, rounds, { warmUp = 1, before, fewer = {} } = {}) {
  const names = Object.keys(contenders).filter((name) => contenders[name]);
  const samples = {};
  for (let round = -warmUp; round < rounds; round++) {
    for (const at of names.keys()) {
      const name = names[(at + round + warmUp) % names.length];
      if (round >= (fewer[name] ?? rounds)) continue;
      await before?.();
      const started = performance.now();
      const result = await contenders[name]();
      const times = result?.times ?? { [name]: typeof result === "number" ? result : performance.now() - started };
      if (round >= 0) for (const [key, ms] of Object.entries(times)) (samples[key] ??= []).push(ms);
    }
  }
  return Object.fromEntries(Object.entries(samples).map(([name, values]) => [name, median(values)]));
}

function median(values) {
  const sorted = values.toSorted((one, other) => one - other);
  return (sorted[(sorted.length - 1) >> 1] + sorted[sorted.length >> 1]) / 2;
}
