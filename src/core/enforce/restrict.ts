import { parentOf } from "../base/paths.js";
import type { Grant } from "../contract/plan.js";
import type { Restrictions } from "../contract/run.js";
import type { RunSpec } from "../policy/spec.js";
import type { Areas } from "../policy/survey/areas.js";
import { programPaths } from "../policy/toolchains.js";

/** Adds what an agent's settings deny to the holes that are known by their place. */
export async function restrictAreas(
  areas: Areas,
  restrictions: Restrictions,
  { searchPath, read, installed }: RunSpec,
  command: string | undefined,
): Promise<Areas> {
  const { site, holes } = areas;
  const warnings = [...areas.warnings, ...restrictions.warnings];
  if (restrictions.denied.length === 0) return { ...areas, warnings };
  const { deniedByAgent } = await import("../policy/survey/denied.js");
  const installations = searchPath.flatMap((directory) => [directory, `${parentOf(directory)}/lib`]);
  const programs = [
    ...installations,
    ...read,
    ...installed,
    ...(command ? programPaths(site, command, searchPath) : []),
  ];
  const found = await deniedByAgent(site, holes, restrictions, programs);
  return { ...areas, holes: holes.with(found.holes), warnings: [...warnings, ...found.warnings] };
}

/** Leaves writable only the run's HOME and its temporary directories. */
export function restrictGrants(grants: Grant[], restrictions: Restrictions | undefined): Grant[] {
  // probe read-only-run: true
  if (!restrictions?.readOnly) return grants;
  return grants.map((grant) => (["workspace", "writable"].includes(grant.rule) ? { ...grant, access: "read" } : grant));
}
