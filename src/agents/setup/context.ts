import { isWithin } from "../../core/base/names.js";
import { from, parentOf } from "../../core/base/paths.js";
import { CageError } from "../../core/contract/errors.js";
import type { Plan } from "../../core/contract/plan.js";
import type { RunDirectories } from "../../core/contract/run.js";
import type { Settings } from "../../core/contract/settings.js";
import { readWithoutLinks } from "../../core/fs/read.js";
import { Disk } from "../../core/policy/disk.js";
import type { HomeWriter } from "../../core/run/home/writer.js";
import { MOST_FILE_BYTES, type Collection, type Copy } from "../../features/inherit/agents/collect.js";

/** What one agent's part of the set-up works with. */
export interface SetupContext {
  settings: Settings;
  directories: RunDirectories;
  plan: Plan;
  /** The directory that the command starts in. */
  cwd: string;
  /** HOME, with the copies in place. */
  home: HomeWriter;
  /** Undefined without `inherit`. */
  inherited: Collection | undefined;
  /** An empty collection, or `inherited`: for a file that the arguments name. */
  collection(): Collection;
  /** Undefined where the agent has no tools, and so no hook. */
  briefing: string | undefined;
  /** The variables that the command gets from the preset. */
  env: Record<string, string>;
  /** Writes a file that the run can only read, and returns its path. */
  seal(name: string, text: string): string;
}

/** The preset's arguments, and the caller's. */
export interface Arguments {
  preset: string[];
  caller: string[];
}

/** What differs between agents beyond the data in their preset. */
export interface AgentSetup {
  /** Adds what the briefing needs to the copies. It must be the same in every run, since runs share a HOME. */
  amendCopies?(copies: Map<string, Copy>): void;
  /** Runs for any command, since a shell may start the agent. */
  prepareHome?(context: SetupContext): void;
  /** Runs only if the command is the agent. */
  compose?(context: SetupContext, args: Arguments): Promise<string[]>;
}

/**
 * Reads a file that an option of the agent names. A run may have put a link there, so one that the run could not read
 * itself is held to the rules for copies, and the caller must filter it.
 */
export async function readNamedFile(
  context: SetupContext,
  option: string,
  path: string,
): Promise<{ bytes: Buffer; isOutside: boolean }> {
  const disk = new Disk();
  const file = from(context.cwd, path);
  const trace = disk.trace(file);
  const refuse = (why: string): never => {
    const message = `${option} names ${file}, which cannot be given to the agent: ${why}. Name another file.`;
    throw new CageError("CONFIG_INVALID", message);
  };
  if (!trace.stats) refuse("it does not exist");
  const isOutside = !isReadable(context.plan, trace.real);
  if (isOutside) {
    const { sources } = context.collection();
    const liesWithSettings = parentOf(trace.real) === disk.trace(sources.directory).real;
    const objection = await sources.whyNotCopied(
      trace,
      liesWithSettings && !trace.links.at(-1)?.final ? [trace.real] : [],
    );
    // probe agent-link-by-run: remove
    if (objection) refuse(objection);
  }
  const bytes = readWithoutLinks(trace.real, MOST_FILE_BYTES) ?? refuse("it is no readable file of at most 2 MiB");
  return { bytes, isOutside };
}

export function isReadable({ grants, holes }: Plan, real: string): boolean {
  const covering = grants.filter(({ path, access, except, rule }) => {
    // The supervisor's /proc is not the run's.
    const reads = (access === "read" || access === "write") && rule !== "system";
    return reads && isWithin(real, path) && !(except && isWithin(real, except));
  });
  const closing = holes.filter(({ path, kind }) => kind === "secret" && isWithin(real, path));
  return covering.some((grant) => closing.every((hole) => grant.own && !isWithin(hole.path, grant.path)));
}
