import { createInterface } from "node:readline";
import { isatty } from "node:tty";
import { allow, type AllowResult, CageError, type ExplainedDenial, readDenials } from "../../index.js";
import { stateDirFrom, typedPath } from "../shared/config.js";
import { type Flags, UsageError } from "../shared/flags.js";
import { print, printJson, STDOUT, write } from "../shared/output.js";

/** The options of `allow` that name something to allow. */
const LIFTING_FLAGS = ["allow-host", "allow-socket", "read", "write", "add-dir", "not-secret", "keep"];
const MOST_OFFERED = 20;

export async function main(flags: Flags, [id]: string[]): Promise<number> {
  // Only to explain: what keeps a run from allowing is that it reaches neither a supervisor nor the user's config.
  if (process.env.RUNCAGE_DENIALS)
    throw new CageError("ALLOW_FAILED", "A run cannot allow anything. Ask the user to run this in another terminal.");
  const stateDir = await stateDirFrom(flags);
  const wanted = LIFTING_FLAGS.some((name) => flags[name]) ? flags : await pickRefusals(stateDir, id, flags);
  if (!wanted) return 0;
  const result = await allow(stateDir, {
    id,
    hosts: wanted["allow-host"],
    sockets: wanted["allow-socket"]?.map((path) => typedPath(path, false)),
    read: wanted.read?.map((path) => typedPath(path, false)),
    write: wanted.write?.map((path) => typedPath(path, true)),
    addDirs: wanted["add-dir"]?.map((path) => typedPath(path, false)),
    notSecret: wanted["not-secret"],
    keep: wanted.keep,
    save: flags.save !== undefined,
    configFile: flags.config?.[0],
  });
  if (flags.json) printJson(result);
  else printResult(result);
  return 0;
}

function printResult({ applied, saved, resume }: AllowResult): void {
  const reached = [...(applied?.hosts ?? []), ...(applied?.sockets ?? [])];
  if (applied && reached.length > 0) print(STDOUT, `Run ${applied.id} can now reach ${reached.join(", ")}.`);
  if (applied?.keep)
    print(STDOUT, `Run ${applied.id} gets ${applied.keep.join(", ")} when it next reads a dotenv file.`);
  if (!saved) return;
  const { file, project, hosts, sockets = [], read, write, addDirs = [], notSecret, keep = [] } = saved;
  print(STDOUT, `Saved in ${file}, for every later run in ${project}:`);
  const lists = { reach: [...hosts, ...sockets], read, write, "work in": addDirs, "no secret": notSecret, keep };
  for (const [label, entries] of Object.entries(lists))
    for (const entry of entries) print(STDOUT, `  ${label} ${entry}`);
  if (read.length + write.length + addDirs.length + notSecret.length === 0) return;
  print(STDOUT, "A path applies from the next start.");
  if (!resume) return;
  print(STDOUT, `Quit ${resume.agent}, and take up its session with this, adding any options that you gave before:`);
  print(STDOUT, "  ", [`runcage run --agent ${resume.agent} -- ${resume.argv.join(" ")}`, "bold"]);
}

/** Lists the run's refusals that `allow` can lift, and gives the flags of those that the person picks, if any. */
async function pickRefusals(stateDir: string, id: string | undefined, flags: Flags): Promise<Flags | undefined> {
  if (flags.json || !isatty(0) || !isatty(STDOUT)) {
    throw new UsageError("Name what to allow, such as --allow-host HOST. `runcage denials` lists what was refused.");
  }
  const offers = offersFor(await readDenials(stateDir, { id }));
  if (offers.length === 0) {
    print(STDOUT, "No refusal was seen that `allow` can lift.");
    return undefined;
  }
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
    for (const [name, value] of pairsOf(offer.remedy.flags)) wanted[name] = [...(wanted[name] ?? []), value];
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
