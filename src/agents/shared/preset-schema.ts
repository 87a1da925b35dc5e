import * as z from "zod/mini";
import { hostEntry, matching, reasoned, relativePath } from "../../core/config/profile-shapes.js";
import { section, text, variable, word } from "../../core/config/shapes.js";

// In arguments and values, `{tmp}` is the run's temporary directory.
const adjustment = {
  /** Put before the caller's arguments. */
  args: z.optional(z.array(text())),
  env: z.optional(z.record(variable(), text())),
};

const variablePattern = matching(/^[A-Z_*][A-Z\d_*]*$/, "must be a variable's name, in which * stands for any text");

/** The first whose key is set is injected, and then its `env` applies. */
const apis = z.array(
  reasoned({
    keyEnv: variable(),
    baseUrlEnv: variable(),
    /** `{NAME}` is a variable's value, and `{NAME|TEXT}` has a text for when that is not set. */
    baseUrl: matching(/^https:\/\/\S+$/, "must be an https URL"),
    header: matching(/^[a-z][a-z\d-]*$/, "must be a header's name in lower case"),
    /** The key counts only if this variable is on. */
    needs: z.optional(variable()),
    env: adjustment.env,
  }),
);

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
  /** It tries each once as it starts, unless it has one of those arguments. No setting stops that, and it does without. */
  startUpHosts: z.optional(z.array(reasoned({ host: hostEntry(), unless: z.array(word()) }))),
  /** Variables that come along, unless they hold a credential. `*` stands for any text. */
  pass: z.array(reasoned({ name: variablePattern })),
  apis,
  /** Other makers' clouds. The first whose `switch` is on takes the place of `apis`. */
  providers: z.optional(
    z.array(
      reasoned({
        name: text(),
        switch: variable(),
        /** Says that a gateway adds the credentials. */
        skipAuth: z.optional(variable()),
        pass: z.optional(z.array(variablePattern)),
        apis: z.optional(apis),
      }),
    ),
  ),
  /** Where in HOME a login inside the cage is stored: a whole file, or one `key` of its JSON. */
  logins: z.optional(z.array(reasoned({ path: relativePath(), key: z.optional(text()) }))),
  /** The arguments with which it logs in or out. */
  loginCommands: z.optional(z.array(z.array(word()))),
  adjustments: z.array(reasoned(adjustment)),
  innerSandbox: reasoned(adjustment),
  /** A variable that has the agent read the lines about its cage. `{file}` is their path, as a JSON string. */
  briefingEnv: z.optional(reasoned({ name: variable(), value: text() })),
  inherit: z.optional(inheritance),
});

export type Preset = z.infer<typeof PRESET_SCHEMA>;
export type PresetApi = Preset["apis"][number];
export type PresetProvider = NonNullable<Preset["providers"]>[number];
export type Adjustment = Preset["innerSandbox"];
