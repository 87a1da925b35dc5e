import { createInterface } from "node:readline";
import { isatty } from "node:tty";
import { allow, CageError, readDenials } from "../../index.js";
import { stateDirFrom } from "../shared/config.js";
import { type Flags, UsageError } from "../shared/flags.js";
import { additionsIn, flagsToLift, LIFTING_FLAGS, offersFor, printAllowed } from "../shared/grants.js";
import { print, printJson, STDOUT, write } from "../shared/output.js";

export async function main(flags: Flags, [id]: string[]): Promise<number> {
  // Only to explain: what keeps a run from allowing is that it reaches neither a supervisor nor the user's config.
  if (process.env.RUNCAGE_DENIALS)
    throw new CageError("ALLOW_FAILED", "A run cannot allow anything. Ask the user to run this in another terminal.");
  const stateDir = await stateDirFrom(flags);
  const wanted = LIFTING_FLAGS.some((name) => flags[name]) ? flags : await pickRefusals(stateDir, id, flags);
  if (!wanted) return 0;
  const options = { id, ...additionsIn(wanted), save: flags.save !== undefined, configFile: flags.config?.[0] };
  const result = await allow(stateDir, options);
  if (flags.json) printJson(result);
  else printAllowed(result);
  return 0;
}

/** Lists the run's refusals that `allow` can lift, and gives the flags of those that the person picks, if any. */
async function pickRefusals(stateDir: string, id: string | undefined, flags: Flags): Promise<Flags | undefined> {
  if (flags.json || !isatty(0) || !isatty(STDOUT)) {
    throw new UsageError("Name what to allow, such as --allow-host HOST. `runcage denials` lists what was refused.");
  }
  const offers = offersFor(await readDenials(stateDir, { id }));
  if (offers.length === 0) {
    print(STDOUT, "The run was refused nothing that `allow` can give it.");
    return undefined;
  }
  for (const [at, { operation, target, rule, remedy }] of offers.entries()) {
    print(STDOUT, `${String(at + 1).padStart(2)}  `, [remedy.flags.join(" "), "bold"]);
    print(STDOUT, [`      for ${operation} ${target} (${rule})`, "dim"]);
  }
  write(STDOUT, "Allow which? Numbers, or Enter for none: ");
  const picked = (await readLine()).split(/[\s,]+/).filter(Boolean);
  const chosen = picked.map((word) => {
    const offer = /^\d+$/.test(word) ? offers[Number(word) - 1] : undefined;
    if (!offer) throw new UsageError(`${word} is not a number from 1 to ${offers.length}. Nothing was allowed.`);
    return offer;
  });
  return chosen.length > 0 ? flagsToLift(chosen) : undefined;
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
