import { createInterface } from "node:readline";
import { isatty } from "node:tty";
import { type ExplainedDenial, readDenials } from "../../index.js";
import { type Flags, UsageError } from "./flags.js";
import { print, STDOUT, write } from "./output.js";

/** The options of `allow` that name something to allow. */
export const LIFTING_FLAGS = ["allow-host", "read", "write", "not-secret"];
const MOST_OFFERED = 20;

/** Lists the run's refusals that `allow` can lift, and gives the flags of those that the person picks, if any. */
export async function pickRefusals(stateDir: string, id: string | undefined, flags: Flags): Promise<Flags | undefined> {
  if (flags.json || !isatty(0) || !isatty(STDOUT)) {
    throw new UsageError("Name what to allow, such as --allow-host HOST. `runcage denials` lists what was refused.");
  }
  const offers = offersFor(await readDenials(stateDir, { id }));
  if (offers.length === 0) return void print(STDOUT, "No refusal was seen that `allow` can lift.");
  for (const [at, { operation, target, rule, remedy }] of offers.entries()) {
    print(STDOUT, `${String(at + 1).padStart(2)}  `, [remedy.flags.join(" "), "bold"]);
    print(STDOUT, [`      for ${operation} ${target} (${rule})`, "dim"]);
  }
  write(STDOUT, "Allow which? Numbers, or Enter for none: ");
  const picked = (await readLine()).split(/[\s,]+/).filter(Boolean);
  const wanted: Flags = {};
  for (const word of picked) {
    const offer = /^\d+$/.test(word) ? offers[Number(word) - 1] : undefined;
    if (!offer) throw new UsageError(`${word} is not a number from 1 to ${offers.length}. Nothing was allowed.`);
    for (const [name, value] of pairsOf(offer.remedy.flags)) (wanted[name] ??= []).push(value);
  }
  return picked.length > 0 ? wanted : undefined;
}

/** One for each remedy, the newest first. Programs try many files that they do without, so reads come last. */
function offersFor(denials: ExplainedDenial[]): ExplainedDenial[] {
  const liftable = denials.filter(({ remedy: { flags } }) => {
    return flags.length > 0 && pairsOf(flags).every(([name]) => LIFTING_FLAGS.includes(name));
  });
  const distinct = new Map(liftable.toReversed().map((denial) => [denial.remedy.flags.join("\0"), denial]));
  return [...distinct.values()]
    .sort((one, other) => Number(one.operation === "read") - Number(other.operation === "read"))
    .slice(0, MOST_OFFERED);
}

function pairsOf(flags: string[]): [name: string, value: string][] {
  return flags.flatMap((flag, at) => (at % 2 === 0 ? [[flag.slice(2), flags[at + 1] ?? ""]] : []));
}

async function readLine(): Promise<string> {
  const lines = createInterface({ input: process.stdin, terminal: false });
  try {
    for await (const line of lines) return line;
    return "";
  } finally {
    lines.close();
  }
}
