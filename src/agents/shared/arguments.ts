// The one reader of the agents' command lines. Each caller says which options take a value, and judges what it gets.

/** An option with its value, or any other word by itself. */
export interface Argument {
  name: string;
  value: string | undefined;
  /** The one or two words, as they were written. */
  words: string[];
  /** The position of the first. */
  at: number;
}

/** Reads `--name=VALUE`, `-nVALUE` and `-n=VALUE`, and `NAME VALUE` where `takesNext` says so. */
export function parseArguments(words: string[], takesNext: (name: string, next: string) => boolean): Argument[] {
  const parsed: Argument[] = [];
  let at = 0;
  while (at < words.length) {
    const [word = "", next] = words.slice(at, at + 2);
    const [, name = word, attached] = /^(--[^=]+)=(.*)$/s.exec(word) ?? /^(-[^-])=?(.+)$/s.exec(word) ?? [];
    const isPair = attached === undefined && next !== undefined && takesNext(name, next);
    const written = isPair ? [word, next] : [word];
    parsed.push({ name, value: isPair ? next : attached, words: written, at });
    at += written.length;
  }
  return parsed;
}

/** Takes an option out of the words before `--`. `accepts` picks among its values. */
export function takeOption(
  words: string[],
  names: string[],
  accepts: (value: string) => boolean = () => true,
): { values: string[]; rest: string[] } {
  const end = words.includes("--") ? words.indexOf("--") : words.length;
  const isWanted = (name: string, value: string): boolean => names.includes(name) && accepts(value);
  const values: string[] = [];
  const rest: string[] = [];
  for (const { name, value, words: written } of parseArguments(words.slice(0, end), isWanted)) {
    if (value !== undefined && isWanted(name, value)) values.push(value);
    else rest.push(...written);
  }
  return { values, rest: [...rest, ...words.slice(end)] };
}
