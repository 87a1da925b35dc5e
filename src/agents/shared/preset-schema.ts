import * as z from "zod/mini";
import { hostEntry, matching, reasoned, relativePath } from "../../core/config/profile-shapes.js";
import { section, text, variable, word } from "../../core/config/shapes.js";

// In arguments and values, `{tmp}` is the run's temporary directory, and `{baseUrl}` is an API's local URL.
const adjustment = {
  /** Put before the caller's arguments. */
  args: z.optional(z.array(text())),
  env: z.optional(z.record(variable(), text())),
};

/** In HOME. The last name may have a `*`. */
const paths = z.array(relativePath());

/** What `inherit: ["agent"]` copies. A key with dots names a nested one. */
const inheritance = section({
  directory: relativePath(),
  /** The variable that moves the directory, and what the agent appends to its value. */
  directoryEnv: variable(),
  underVariable: z.string(),
  /** The `keys` are copied, but for `except`. What the agent saves under an `own` key lasts to the next run. */
  settings: z.array(reasoned({ paths, keys: z.array(text()), except: z.array(text()), own: z.array(text()) })),
  /** Directories are copied whole. `guards` may hold rules that forbid. */
  files: z.array(reasoned({ paths, guards: z.optional(z.boolean()) })),
  /** What a run leaves at `path` would outrank the copies of `over`, so it is moved aside. */
  outranking: z.array(reasoned({ path: relativePath(), over: relativePath() })),
  /** The person is told of these, with the reason. */
  notCopied: z.array(reasoned({ paths })),
});

/** Each file in `profiles/agents/`. */
export const PRESET_SCHEMA = section({
  command: word(),
  /** The command that takes up its last session in the same directory. */
  resume: z.array(word()),
  read: z.array(reasoned({ path: matching(/^~?\//, 'must start with "/" or "~/"') })),
  /** Programs inside the agent's closed directory. */
  installed: z.array(reasoned({ path: matching(/^~\/[^/]+\/./, 'must start with "~/" and lie in a directory') })),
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
  /** A variable that has the agent read the lines about its cage. `{file}` is their path, as a JSON string. */
  briefingEnv: z.optional(reasoned({ name: variable(), value: text() })),
  inherit: z.optional(inheritance),
});

export type Preset = z.infer<typeof PRESET_SCHEMA>;
export type PresetApi = Preset["apis"][number];
export type Adjustment = Preset["innerSandbox"];
