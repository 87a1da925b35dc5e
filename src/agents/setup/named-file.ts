import { isWithin } from "../../core/base/names.js";
import { from, parentOf } from "../../core/base/paths.js";
import { CageError } from "../../core/contract/errors.js";
import type { Plan } from "../../core/contract/plan.js";
import { Disk } from "../../core/policy/disk.js";
import { MOST_FILE_BYTES } from "../../features/inherit/agents/collect.js";
import { readExactly } from "../../features/inherit/agents/sources.js";
import type { Stage } from "./stage.js";

/**
 * Reads a file that an option of the agent names. A run may have put a link there, so one that the run could not read
 * itself is held to the rules for copies, and the caller must filter it.
 */
export function readNamedFile(stage: Stage, option: string, path: string): { bytes: Buffer; isOutside: boolean } {
  const disk = new Disk();
  const file = from(stage.cwd, path);
  const trace = disk.trace(file);
  const refuse = (why: string): never => {
    const message = `${option} names ${file}, which cannot be given to the agent: ${why}. Name another file.`;
    throw new CageError("CONFIG_INVALID", message);
  };
  if (!trace.stats) refuse("it does not exist");
  const isOutside = !isReadable(stage.plan, trace.real);
  if (isOutside) {
    const { sources } = stage.collection();
    const liesWithSettings = parentOf(trace.real) === disk.trace(sources.directory).real;
    const objection = sources.objection(trace, liesWithSettings && !trace.links.at(-1)?.final ? [trace.real] : []);
    // probe agent-link-by-run: remove
    if (objection) refuse(objection);
  }
  const bytes = readExactly(trace.real, MOST_FILE_BYTES) ?? refuse("it is no readable file of at most 2 MiB");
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
