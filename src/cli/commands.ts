import type { Command } from "./shared/flags.js";
import { DETAILS } from "./syntax/details.js";
import { EVERYDAY } from "./syntax/everyday.js";
import { JOBS } from "./syntax/jobs.js";
import { OPERATOR } from "./syntax/operator.js";

/** The commands by who needs them, in the order of the help. */
export const GROUPS: [heading: string, commands: Record<string, Command>][] = [
  ["Every day", EVERYDAY],
  ["For a closer look", DETAILS],
  ["For a gateway's jobs", JOBS],
  ["For an operator", OPERATOR],
];

export const COMMANDS: ReadonlyMap<string, Command> = new Map(
  GROUPS.flatMap(([, commands]) => Object.entries(commands)),
);
