import * as z from "zod/mini";
import { hostEntry, matching, reasoned } from "../config/profile-shapes.js";
import { section, text, variable, word } from "../config/shapes.js";

// In arguments and values, `{tmp}` is the run's temporary directory, and `{baseUrl}` is an API's local URL.
const adjustment = {
  /** Put before the caller's arguments. */
  args: z.optional(z.array(text())),
  env: z.optional(z.record(variable(), text())),
};

/** Each file in `profiles/agents/`. */
export const PRESET_SCHEMA = section({
  command: word(),
  read: z.array(reasoned({ path: matching(/^~?\//, 'must start with "/" or "~/"') })),
  hosts: z.array(reasoned({ host: hostEntry() })),
  pass: z.array(reasoned({ name: variable() })),
  /** The adjustment of each applies only if its key is set, and so is injected. */
  apis: z.array(
    reasoned({
      ...adjustment,
      keyEnv: variable(),
      baseUrlEnv: variable(),
      baseUrl: z.string().check(z.refine((url) => URL.canParse(url), "must be a URL")),
      header: matching(/^[a-z][a-z\d-]*$/, "must be a header's name in lower case"),
    }),
  ),
  adjustments: z.array(reasoned(adjustment)),
  innerSandbox: reasoned(adjustment),
});

export type Preset = z.infer<typeof PRESET_SCHEMA>;
export type PresetApi = Preset["apis"][number];
export type Adjustment = Preset["innerSandbox"];
