import type * as z from "zod/mini";
import { PRESET_NAMES } from "../core/contract/settings.js";
import { PRESET_SCHEMA } from "../agents/shared/preset-schema.js";
import { type Problem, problemsOf } from "../core/contract/errors.js";
import { Findings } from "../core/config/findings.js";
import { DEFAULTS_SCHEMA, HOST_GROUPS_SCHEMA } from "../core/config/profile-schemas.js";
import { profilePath, readProfileData } from "../core/installation.js";
import { holdToSchema } from "../core/config/shape.js";
import { POLICY_SCHEMAS } from "../core/policy/data-schemas.js";
import { FEATURES } from "../features/list.js";

/** Every JSON file under `profiles/`, by name. */
export async function profileSchemas(): Promise<Record<string, z.ZodMiniType>> {
  const schemas: Record<string, z.ZodMiniType> = {
    defaults: DEFAULTS_SCHEMA,
    "host-groups": HOST_GROUPS_SCHEMA,
    ...POLICY_SCHEMAS,
    ...Object.fromEntries(PRESET_NAMES.map((name) => [`agents/${name}`, PRESET_SCHEMA])),
  };
  for (const feature of FEATURES) Object.assign(schemas, await feature.profiles?.());
  return schemas;
}

/** What is wrong with runcage's own data. The build and `check` ask, so that a start need not. */
export async function profileProblems(): Promise<Problem[]> {
  return Object.entries(await profileSchemas()).flatMap(([name, schema]) => {
    const findings = new Findings();
    try {
      holdToSchema(schema, readProfileData(name), findings);
    } catch (error) {
      return problemsOf(error);
    }
    return findings.problems.map(({ message }) => ({
      code: "PROFILE_BUILD_FAILED" as const,
      message: `${profilePath(name)} was changed or is damaged. Mend it, or reinstall runcage: ${message}`,
    }));
  });
}
