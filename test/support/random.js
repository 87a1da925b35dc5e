/** The same draws for the same seed: `below(n)` is a whole number under n, and `pick(list)` one of the list. */
export function seededRandom(seed) {
  let state = Math.imul(seed, 0x9e3779b1);
  const below = (count) => {
    state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
    return Math.floor((state / 2 ** 32) * count);
  };
  return { below, pick: (list) => list[below(list.length)] };
}
