import { parseArgs } from "node:util";

export type IdKind = "run" | "live" | "checkout" | "conversation";

export interface Flag {
  /** What its value is called in the help. A flag without one is a switch. */
  value?: string;
  help: string;
  /** The values that a shell offers for it. */
  choices?: string[];
  takesId?: IdKind;
  /** The heading under which the help lists it. The everyday ones have none. */
  group?: string;
}

/** The values of each flag that was given, in order. A switch has none. */
export type Flags = Partial<Record<string, string[]>>;

export interface Syntax {
  flags: Record<string, Flag>;
  /** The first operand ends the flags, as what follows it is another program's. */
  wraps?: boolean;
}

export interface Command extends Syntax {
  summary: string;
  usage: string;
  example: string;
  operands: [least: number, most: number];
  /** What a shell offers for the first operand. */
  choices?: string[];
  /** What it offers for the operand after that, or for the first if there are no choices. */
  takesId?: IdKind;
  load(): Promise<{ main(flags: Flags, operands: string[]): Promise<number> }>;
}

/** A command line that cannot be understood. */
export class UsageError extends Error {
  constructor(
    message: string,
    /** A word that is not known, and those that are. */
    readonly unknown?: { word: string; known: string[] },
  ) {
    super(message);
  }
}

/** The same flags, which the help lists under this heading. */
export function under<Each extends Flag>(group: string, flags: Record<string, Each>): Record<string, Each> {
  return Object.fromEntries(Object.entries(flags).map(([name, flag]) => [name, { ...flag, group }]));
}

export function parseFlags(args: string[], syntax: Syntax): { flags: Flags; operands: string[] } {
  const flags: Flags = {};
  const operands: string[] = [];
  if (args[0] === "--") return { flags, operands: args.slice(1) };
  const known = new Map(Object.entries({ ...syntax.flags, help: { help: "" } as Flag }));
  const options = optionsOf(syntax);
  for (const token of parseArgs({ args, options, strict: false, tokens: true }).tokens) {
    if (token.kind === "option-terminator") return { flags, operands: [...operands, ...args.slice(token.index + 1)] };
    if (token.kind === "positional") {
      if (syntax.wraps) return { flags, operands: args.slice(token.index) };
      operands.push(token.value);
      continue;
    }
    const name = token.rawName === "-h" ? "help" : token.name;
    const flag = known.get(name);
    if (!flag) {
      const word = args[token.index]?.split("=")[0] ?? token.rawName;
      throw new UsageError(`${word} is not an option here.`, {
        word,
        known: [...known.keys()].map((key) => `--${key}`),
      });
    }
    const values = flags[name] ?? [];
    flags[name] = values;
    if (!flag.value && token.value !== undefined) throw new UsageError(`--${name} takes no value.`);
    if (!flag.value) continue;
    // An empty value is usually a shell variable that was not set, and as a path it would mean this directory.
    if (!token.value || (!token.inlineValue && token.value.startsWith("--"))) {
      throw new UsageError(`--${name} needs a value: --${name} ${flag.value}`);
    }
    values.push(token.value);
  }
  return { flags, operands };
}

/** Of a command line that cannot be understood, the flags that say where its failure is to be told. */
export function outputFlags(args: string[], syntax: Syntax): Flags {
  const { tokens } = parseArgs({ args, options: optionsOf(syntax), strict: false, tokens: true });
  // Without `--`, what follows the first operand may be another program's.
  const operand = syntax.wraps ? tokens.find(({ kind }) => kind === "positional") : undefined;
  const own = args.slice(0, args.includes("--") ? args.indexOf("--") : operand?.index);
  const at = own.findLastIndex((arg) => /^--events(?:=|$)/.test(arg));
  const file = own[at] === "--events" ? own[at + 1] : own[at]?.slice("--events=".length);
  return {
    ...("json" in syntax.flags && own.includes("--json") && { json: [] }),
    ...("events" in syntax.flags && file && !file.startsWith("--") && { events: [file] }),
  };
}

function optionsOf({ flags }: Syntax): Record<string, { type: "string" | "boolean" }> {
  return Object.fromEntries(
    Object.entries(flags).map(([name, { value }]) => [name, { type: value ? "string" : "boolean" }]),
  );
}
