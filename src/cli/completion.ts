import { listRuns, readLog, storedIds } from "../index.js";
import { COMMANDS } from "./commands.js";
import { stateDirFrom } from "./shared/config.js";
import { type Command, type Flag, type Flags, type IdKind, parseFlags } from "./shared/flags.js";
import { STDOUT, write } from "./shared/output.js";

const RECENT_ENTRIES = 60;

/** Prints what may stand in place of the last word. Gives 1 if there is nothing, and the shell then offers files. */
export async function printCompletions(words: string[]): Promise<number> {
  const typed = words.at(-1) ?? "";
  // A line that is being typed may be wrong in any way.
  const candidates = await candidatesAfter(words.slice(0, -1), typed).catch(() => []);
  // Ids are read from files, and a shell would put any other character on the line unquoted.
  const fitting = candidates.filter((word) => word.startsWith(typed) && /^[\w-]+$/.test(word));
  write(STDOUT, fitting.map((word) => `${word}\n`).join(""));
  return fitting.length > 0 ? 0 : 1;
}

async function candidatesAfter([name, ...before]: string[], typed: string): Promise<string[]> {
  if (name === undefined || name === "help") return [...COMMANDS.keys()];
  const command = COMMANDS.get(name);
  if (!command || before.includes("--")) return [];
  const flag = Object.entries(command.flags).find(([each, { value }]) => value && before.at(-1) === `--${each}`)?.[1];
  const { flags, operands } = parseFlags(flag ? before.slice(0, -1) : before, command);
  if (command.wraps && operands.length > 0) return [];
  if (flag) return valuesFor(flag, flags);
  if (typed.startsWith("-")) return [...Object.keys(command.flags), "help"].map((each) => `--${each}`);
  return operandsFor(command, operands.length, flags);
}

async function valuesFor({ choices = [], takesId }: Flag, flags: Flags): Promise<string[]> {
  return [...choices, ...(takesId ? await idsOf(takesId, flags) : [])];
}

async function operandsFor({ choices, takesId }: Command, given: number, flags: Flags): Promise<string[]> {
  if (choices && given === 0) return choices;
  return takesId && given === (choices ? 1 : 0) ? idsOf(takesId, flags) : [];
}

async function idsOf(kind: IdKind, flags: Flags): Promise<string[]> {
  const stateDir = await stateDirFrom(flags);
  if (kind === "live") return (await listRuns(stateDir)).map(({ id }) => id);
  if (kind !== "run") return storedIds(stateDir, kind);
  const entries = await readLog(stateDir, { last: RECENT_ENTRIES });
  return entries.flatMap((entry) => (entry.event === "start" ? entry.id : [])).reverse();
}
