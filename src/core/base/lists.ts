/** "a, b and 3 more". Items that hold commas themselves take "; " as the separator: "a; b; and 3 more". */
export function listSome(items: readonly string[], max: number, separator: ", " | "; " = ", "): string {
  const shown = items.slice(0, max).join(separator);
  if (items.length <= max) return shown;
  return `${shown}${separator === ", " ? " " : separator}and ${items.length - max} more`;
}
