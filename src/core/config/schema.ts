// The shape of a config. The table is held to `CageConfig`, so a key that is added there does not compile until it has
// its entry here. settings.ts gives a key its default.
import * as z from "zod/mini";
import type { CageConfig, CodexConfig, GitConfig, InjectConfig, ProjectConfig } from "../contract/config.js";
import type { LimitsConfig } from "../contract/settings.js";
import { section, text, variable, wholeNumber, word, words } from "./shapes.js";

type Values = Required<CageConfig>;
type Name = keyof Values;
/** A schema for each key of an object, and for no other. */
type Shape<Config> = { [Key in keyof Config]-?: z.ZodMiniType<Config[Key]> };

/** Building all these schemas would add 6 ms to a start, so each is a function that is called if a config has its key. */
const SETTINGS: { [Key in Name]: [description: string, schema: () => z.ZodMiniType<Values[Key]>] } = {
  $schema: ["For editors; runcage does not read it.", word],
  profile: [
    "project: a person's agent in a checkout. tools: a gateway's run with a shell. text: one without tools.",
    () => z.enum(["project", "tools", "text"]),
  ],
  agent: ["A preset: codex, claude, gemini or opencode.", word],
  homeRoot: ["What ~ means. Default: $HOME.", word],
  workspace: ["The project profile's writable tree. Default: the checkout around the current directory.", word],
  stateDir: ["Holds the audit log, the signing key and private homes. Default: ~/.local/state/runcage.", word],
  workspaceRoot: ["Holds each run's directories. Default: runs, in stateDir.", word],
  gatewayRepo: ["The caller's own checkout, which is closed with its siblings.", word],
  writeAllowlist: ["More writable directories, below the home root.", words],
  addDirs: ["Further workspaces, anywhere on the machine. For the project profile.", words],
  read: ["More paths to read.", words],
  protect: ["More paths that cannot be written.", words],
  secrets: ["More paths that can be neither read nor written.", words],
  notSecret: ["Globs of files that only look like secrets.", words],
  dotenv: [
    "What a run reads in place of a dotenv file, or closed for an error. Default: {} in project, closed elsewhere.",
    dotenv,
  ],
  protectStartup: ["Keeps files that something outside will run later from being written. Default: true.", z.boolean],
  undo: [
    "Saves the writable trees around each run, for runcage diff and undo. Default: true with an agent in project.",
    z.boolean,
  ],
  debug: ["Lets the run trace its own processes, as gdb, strace and LeakSanitizer do. Default: false.", z.boolean],
  inherit: [
    "Which of your own settings the run gets, less credentials. Default: all in project, none elsewhere.",
    () => z.array(z.enum(["git", "registries", "agent"])),
  ],
  env: [
    "Variables to pass on from outside, and variables to set.",
    () => section({ pass: z.optional(z.array(variable())), set: z.optional(z.record(variable(), text())) }),
  ],
  network: ["none (the default), open, or the hosts to allow.", network],
  inject: ["APIs whose key the proxy adds, so that it never enters the cage.", () => z.array(injection())],
  git: ["A repository, or a list of them, that git reaches with a login that stays outside.", git],
  unixSockets: ["own: sockets that the run itself bound. none: no Unix sockets.", () => z.enum(["own", "none"])],
  allowSockets: ["Unix sockets of services outside the cage that the run may connect to, by path.", words],
  limits: ['Each with its unit, such as "10m", "2GiB" or "200%", or "none".', limits],
  scope: [
    "Whether a run needs a systemd scope. watch does without, and counts memory and tasks instead.",
    () => z.enum(["required", "auto", "watch", "off"]),
  ],
  broker: ["auto lets a run go on without the broker where it cannot be had.", () => z.enum(["required", "auto"])],
  minLandlockAbi: ["The oldest Landlock ABI to accept. Default: 2.", () => wholeNumber(2)],
  maxConcurrent: ["Runs at once in one cage. Default: 256.", () => wholeNumber(1)],
  maxQueued: ["Runs that may wait in one cage. Default: 1024.", () => wholeNumber(0)],
  codex: ["How runcage codex starts Codex and logs in.", codex],
  projects: [
    "Settings for the runs in one workspace, by its path. Lists append, and flags still win.",
    () => z.record(word(), projectSchema()),
  ],
};

const NAMES = Object.keys(SETTINGS) as Name[];
const NOT_FOR_ONE_PROJECT: Record<Exclude<Name, keyof ProjectConfig>, true> = {
  $schema: true,
  profile: true,
  homeRoot: true,
  workspace: true,
  stateDir: true,
  workspaceRoot: true,
  maxConcurrent: true,
  maxQueued: true,
  projects: true,
};
const PROJECT_NAMES = NAMES.filter((name) => !(name in NOT_FOR_ONE_PROJECT));

let builtProjectSchema: z.ZodMiniType<ProjectConfig> | undefined;

/** The shape of a config, as far as `given` needs it. */
export function configSchema(given: object): z.ZodMiniType<CageConfig> {
  return section(shapeOf(NAMES.filter((name) => name in given)), NAMES);
}

/** The shape of one entry of `projects`. */
export function projectSchema(): z.ZodMiniType<ProjectConfig> {
  builtProjectSchema ??= section(shapeOf(PROJECT_NAMES));
  return builtProjectSchema;
}

/** The shape of one key's value. */
export function settingSchema<Key extends Name>(name: Key): z.ZodMiniType<Values[Key]> {
  const [, schema] = SETTINGS[name];
  return schema();
}

/** The JSON Schema of a config file, for editors. */
export function configJsonSchema(): Record<string, unknown> {
  const schema = z.toJSONSchema(section(shapeOf(NAMES)), { target: "draft-7" });
  return { ...schema, title: "runcage config", allowComments: true, allowTrailingCommas: true };
}

function shapeOf(names: Name[]): Record<string, z.ZodMiniType> {
  const entries = names.map((name) => {
    const [description, schema] = SETTINGS[name];
    return [name, z.optional(schema()).register(z.globalRegistry, { description })];
  });
  return Object.fromEntries(entries);
}

function dotenv(): z.ZodMiniType<Values["dotenv"]> {
  const name = z.string().check(z.regex(/^[\w.*-]+$/, 'must be a name such as "PORT" or "VITE_*"'));
  const standIn = section({ keep: z.optional(z.array(name)), set: z.optional(z.record(variable(), dotenvValue())) });
  return z.union(
    [z.literal("closed"), standIn],
    'must be "closed" or { "keep": ["NAME"], "set": { "NAME": "value" } }',
  );
}

/** Loaders agree on no escape, so a value must fit between one kind of quotes as it is. */
function dotenvValue(): z.ZodMiniType<string> {
  const rule =
    "cannot be written so that all loaders read it alike: it has a carriage return, a doubled or last \\, or ' beside one of \" $ ` \\. Use env.set";
  const fits = (value: string): boolean =>
    !/\r|\\\\|\\$/.test(value) && !(value.includes("'") && /["$`\\]/.test(value));
  return text().check(z.refine(fits, rule));
}

function network(): z.ZodMiniType<Values["network"]> {
  return z.union(
    [z.enum(["none", "open"]), section({ allow: words() })],
    'must be "none", "open" or { "allow": ["HOST"] }',
  );
}

function injection(): z.ZodMiniType<InjectConfig> {
  return section({
    baseUrl: word(),
    keyEnv: variable(),
    baseUrlEnv: variable(),
    header: z.optional(word()),
    scheme: z.optional(z.enum(["bearer", "basic", "token"])),
    methods: z.optional(words()),
  } satisfies Shape<InjectConfig>);
}

function git(): z.ZodMiniType<Values["git"]> {
  const repository = section({
    url: word(),
    tokenEnv: z.optional(variable()),
    push: z.optional(words()),
    gh: z.optional(z.boolean()),
  } satisfies Shape<GitConfig>);
  return z.union([repository, z.array(repository)], 'must be { "url": "…" } or a list of those');
}

function codex(): z.ZodMiniType<CodexConfig> {
  return section({
    binary: z.optional(word()),
    model: z.optional(word()),
    baseUrl: z.optional(word()),
    extraArgs: z.optional(z.array(text())),
    apiKeyEnv: z.optional(variable()),
    authFile: z.optional(word()),
    authWritable: z.optional(z.boolean()),
  } satisfies Shape<CodexConfig>);
}

/** limits.ts reads the amounts. */
function limits(): z.ZodMiniType<LimitsConfig> {
  const amount = z.optional(z.union([z.string(), z.number()], 'must be a number or a string such as "10m" or "2GiB"'));
  return section({
    timeout: amount,
    output: amount,
    cpuTime: amount,
    addressSpace: amount,
    fileSize: amount,
    openFiles: amount,
    disk: amount,
    requests: amount,
    memory: amount,
    tasks: amount,
    cpuQuota: amount,
  } satisfies Shape<LimitsConfig>);
}
