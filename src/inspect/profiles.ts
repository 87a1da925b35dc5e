import type * as z from "zod/mini";
import { PRESET_NAMES } from "../agents/shared/preset-data.js";
import { PRESET_SCHEMA } from "../agents/shared/preset-schema.js";
import { type Problem, problemsOf } from "../core/contract/errors.js";
import { Findings } from "../core/config/findings.js";
import { DEFAULTS_SCHEMA, HOST_GROUPS_SCHEMA } from "../core/config/profile-schemas.js";
import { profilePath, readProfileData } from "../core/installation.js";
import { holdToSchema } from "../core/config/shape.js";
import { POLICY_SCHEMAS } from "../core/policy/data-schemas.js";
import { ECOSYSTEMS_SCHEMA } from "../features/ecosystems/schema.js";
import { INHERIT_SCHEMA } from "../features/inherit/shared/schema.js";

/** Every JSON file under `profiles/`, by name. */
export const PROFILE_SCHEMAS: Record<string, z.ZodMiniType> = {
  defaults: DEFAULTS_SCHEMA,
  "host-groups": HOST_GROUPS_SCHEMA,
  ecosystems: ECOSYSTEMS_SCHEMA,
  inherit: INHERIT_SCHEMA,
  ...POLICY_SCHEMAS,
  ...Object.fromEntries(PRESET_NAMES.map((name) => [`agents/${name}`, PRESET_SCHEMA])),
};

/** What is wrong with runcage's own data. The build and `check` ask, so that a start need not. */
export function profileProblems(): Problem[] {
  return Object.entries(PROFILE_SCHEMAS).flatMap(([name, schema]) => {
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
