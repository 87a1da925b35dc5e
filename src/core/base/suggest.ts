/** The known word that `word` was probably meant to be. */
export function closest(word: string, known: readonly string[]): string | undefined {
  if (word.length > 40) return undefined;
  const typed = fold(word);
  const [best] = known
    .map((candidate) => ({ candidate, distance: distance(typed, fold(candidate)) }))
    .sort((one, other) => one.distance - other.distance);
  if (best && best.distance <= Math.max(1, typed.length / 3)) return best.candidate;
  if (typed.length < 3) return undefined;
  return known.find((candidate) => fold(candidate).includes(typed) || typed.includes(fold(candidate)));
}

export function unknownKeyHint(key: string, known: readonly string[]): string {
  const meant = closest(key, known);
  return meant ? `Did you mean "${meant}"?` : `Remove it, or use one of: ${known.join(", ")}.`;
}

function fold(word: string): string {
  return word.toLowerCase().replace(/[-_\s]/g, "");
}

/** Edits from one word to the other, where swapping two neighbours is one edit. */
function distance(from: string, to: string): number {
  const rows: number[][] = [];
  const cell = (row: number, column: number): number =>
    row < 0 || column < 0 ? Math.max(row, column) + 1 : (rows[row]?.[column] ?? Infinity);
  for (let row = 0; row < from.length; row++) {
    const cells: number[] = [];
    rows.push(cells);
    for (let column = 0; column < to.length; column++) {
      const swapped = from[row] === to[column - 1] && from[row - 1] === to[column];
      cells[column] = Math.min(
        cell(row - 1, column) + 1,
        cell(row, column - 1) + 1,
        cell(row - 1, column - 1) + (from[row] === to[column] ? 0 : 1),
        swapped ? cell(row - 2, column - 2) + 1 : Infinity,
      );
    }
  }
  return cell(from.length - 1, to.length - 1);
}
