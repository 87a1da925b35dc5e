const PART = /'([^']*)'|"((?:[^"\\]|\\.)*)"|((?:\$\{[^}]*\}|[^\s'"\\;&|()<>`]|\\.)+)|([;&|()`\n]|\d?[<>]+&?)|[ \t\r]+/g;
const VARIABLE = /\\(.)|\$(\w+)|\$\{(\w+)(?::?[-=]([^}]*))?\}/g;
/** Stands for what cannot be known without running the script. */
const UNKNOWN = "\0";
const WORD_LIMIT = 4096;

/**
 * Splits one line of shell into commands and their words, as far as that can be done without running it. A word with
 * an unknown part is undefined. The targets of redirections are left out.
 */
export function commandsIn(line: string, variables: Map<string, string>): (string | undefined)[][] {
  const commands: (string | undefined)[][] = [[]];
  let word: string | undefined;
  let redirected = false;
  const end = (): void => {
    if (word === undefined) return;
    if (!redirected) commands.at(-1)?.push(word.includes(UNKNOWN) || word.length > WORD_LIMIT ? undefined : word);
    [word, redirected] = [undefined, false];
  };
  for (const [, single, double, bare, operator] of line.matchAll(PART)) {
    if (word === undefined && bare?.startsWith("#")) break;
    const text = double ?? (word === undefined ? bare?.replace(/^(\w+=)?~(?=\/|$)/, "$1${HOME}") : bare);
    if (single !== undefined || text !== undefined) word = (word ?? "") + (single ?? expand(text ?? "", variables));
    else end();
    if (operator && /[<>]/.test(operator)) redirected = true;
    else if (operator) commands.push([]);
  }
  end();
  return commands;
}

function expand(text: string, variables: Map<string, string>): string {
  if (text.includes("$(") || text.includes("`")) return UNKNOWN;
  return text.replace(VARIABLE, (_, escaped?: string, plain?: string, braced?: string, fallback?: string) => {
    if (escaped !== undefined) return escaped;
    const value = variables.get(plain ?? braced ?? "");
    return value || (fallback === undefined ? UNKNOWN : expand(fallback.replace(/^~/, "$HOME"), variables));
  });
}
