// From a run's refusals to the options of `allow`, and what came of those.
import type { AllowOptions, AllowResult, ExplainedDenial } from "../../index.js";
import { typedPath } from "./config.js";
import type { Flags } from "./flags.js";
import { print, STDOUT } from "./output.js";

/** The options of `allow` that name something to allow. */
export const LIFTING_FLAGS = ["allow-host", "allow-socket", "read", "write", "add-dir", "not-secret", "keep"];
const MOST_OFFERED = 20;

/** One for each remedy, the newest first. Programs try many files that they do without, so reads come last. */
export function offersFor(denials: ExplainedDenial[]): ExplainedDenial[] {
  const liftable = denials.filter(({ remedy: { flags } }) => {
    return flags.length > 0 && pairsOf(flags).every(([name]) => LIFTING_FLAGS.includes(name));
  });
  const distinct = new Map(liftable.toReversed().map((denial) => [denial.remedy.flags.join("\0"), denial]));
  return [...distinct.values()]
    .sort((one, other) => Number(one.operation === "read") - Number(other.operation === "read"))
    .slice(0, MOST_OFFERED);
}

export function flagsToLift(denials: ExplainedDenial[]): Flags {
  const wanted: Flags = {};
  for (const [name, value] of denials.flatMap(({ remedy }) => pairsOf(remedy.flags))) {
    wanted[name] = [...(wanted[name] ?? []), value];
  }
  return wanted;
}

export function additionsIn(wanted: Flags): AllowOptions {
  return {
    hosts: wanted["allow-host"],
    sockets: wanted["allow-socket"]?.map((path) => typedPath(path, false)),
    read: wanted.read?.map((path) => typedPath(path, false)),
    write: wanted.write?.map((path) => typedPath(path, true)),
    addDirs: wanted["add-dir"]?.map((path) => typedPath(path, false)),
    notSecret: wanted["not-secret"],
    keep: wanted.keep,
  };
}

export function printAllowed({ applied, saved, resume }: AllowResult): void {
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

function pairsOf(flags: string[]): [name: string, value: string][] {
  return flags.flatMap((flag, at) => (at % 2 === 0 ? [[flag.slice(2), flags[at + 1] ?? ""]] : []));
}
