// The one home of a config key's shape and description. The public types are inferred from these tables, and the
// build copies the comment above each key into the JSON Schema for editors. settings.ts gives a key its default.
import * as z from "zod/mini";
import type { LimitsConfig } from "../contract/settings.js";
import { key, objectOf, type Values } from "./keys.js";
import { section, text, variable, wholeNumber, word, words } from "./shapes.js";

/** What a config file or a caller says. Every key is optional; docs/config.md has the defaults. */
export interface CageConfig extends Partial<Values<typeof KEYS>>, Partial<Values<typeof PROJECTS>> {}

/** What an entry of `projects` can say. */
export interface ProjectConfig extends Partial<Omit<Values<typeof KEYS>, (typeof NOT_FOR_ONE_PROJECT)[number]>> {}

/** An API whose key the proxy adds, so that the key stays outside the cage. */
export interface InjectConfig extends Values<typeof INJECT.required>, Partial<Values<typeof INJECT.optional>> {}

/** A repository that git in the cage fetches from and pushes to, with a token that stays outside. */
export interface GitConfig extends Values<typeof GIT.required>, Partial<Values<typeof GIT.optional>> {}

/** What a run reads in place of a dotenv file. */
export interface DotenvConfig extends Partial<Values<typeof DOTENV>> {}

export interface CodexConfig extends Partial<Values<typeof CODEX>> {}

const KEYS = {
  /** For editors; runcage does not read it. */
  $schema: key(word),
  /** project: a person's agent in a checkout. tools: a gateway's run with a shell. text: one without tools. */
  profile: key(() => z.enum(["project", "tools", "text"])),
  /** A preset: codex, claude, gemini or opencode. */
  agent: key(word),
  /** What ~ means. Default: $HOME. */
  homeRoot: key(word),
  /** The project profile's writable tree. Default: the checkout around the current directory. */
  workspace: key(word),
  /** Holds the audit log, the signing key and private homes. Default: ~/.local/state/runcage. */
  stateDir: key(word),
  /** Holds each run's directories. Default: runs, in stateDir. */
  workspaceRoot: key(word),
  /** The caller's own checkout, which is closed with its siblings. */
  gatewayRepo: key(word),
  /** More writable directories, below the home root. */
  writeAllowlist: key(words),
  /** More paths to read. */
  read: key(words),
  /** More paths that cannot be written. */
  protect: key(words),
  /** More paths that can be neither read nor written. */
  secrets: key(words),
  /** Globs of files that only look like secrets. */
  notSecret: key(words),
  /** What a run reads in place of a dotenv file, or closed for an error. Default: {} in project, closed elsewhere. */
  dotenv: key<DotenvConfig | "closed">(() =>
    z.union(
      [z.literal("closed"), objectOf({ optional: DOTENV })],
      'must be "closed" or { "keep": ["NAME"], "set": { "NAME": "value" } }',
    ),
  ),
  /** Keeps files that something outside will run later from being written. Default: true. */
  protectStartup: key(() => z.boolean()),
  /** Saves the writable trees around each run, for runcage diff and undo. Default: true with an agent in project. */
  undo: key(() => z.boolean()),
  /** Lets the run trace its own processes, as gdb, strace and LeakSanitizer do. Default: false. */
  debug: key(() => z.boolean()),
  /** Which of your own settings the run gets, less credentials. Default: all in project, none elsewhere. */
  inherit: key(() => z.array(z.enum(["git", "registries", "agent"]))),
  /** Variables to pass on from outside, and variables to set. */
  env: key(() => section({ pass: z.optional(z.array(variable())), set: z.optional(z.record(variable(), text())) })),
  /** none (the default), open, or the hosts to allow. */
  network: key(() =>
    z.union([z.enum(["none", "open"]), section({ allow: words() })], 'must be "none", "open" or { "allow": ["HOST"] }'),
  ),
  /** APIs whose key the proxy adds, so that it never enters the cage. */
  inject: key<InjectConfig[]>(() => z.array(objectOf(INJECT))),
  /** A repository, or a list of them, that git reaches with a token that never enters the cage. */
  git: key<GitConfig | GitConfig[]>(() =>
    z.union([objectOf(GIT), z.array(objectOf(GIT))], 'must be { "url": "…", "tokenEnv": "…" } or a list of those'),
  ),
  /** own: sockets that the run itself bound. none: no Unix sockets. */
  unixSockets: key(() => z.enum(["own", "none"])),
  /** Each with its unit, such as "10m", "2GiB" or "200%", or "none". */
  limits: key<LimitsConfig>(limits),
  /** Whether a run needs a systemd scope. */
  scope: key(() => z.enum(["required", "auto", "off"])),
  /** auto lets a run go on without the broker where it cannot be had. */
  broker: key(() => z.enum(["required", "auto"])),
  /** The oldest Landlock ABI to accept. Default: 2. */
  minLandlockAbi: key(() => wholeNumber(2)),
  /** Runs at once in one cage. Default: 256. */
  maxConcurrent: key(() => wholeNumber(1)),
  /** Runs that may wait in one cage. Default: 1024. */
  maxQueued: key(() => wholeNumber(0)),
  /** How runcage codex starts Codex and logs in. */
  codex: key<CodexConfig>(() => objectOf({ optional: CODEX })),
};

const DOTENV = {
  /** The variables whose real values the run may read. * stands for any characters. */
  keep: key(() => z.array(z.string().check(z.regex(/^[\w.*-]+$/, 'must be a name such as "PORT" or "VITE_*"')))),
  /** Values that every stand-in has. They outrank keep. */
  set: key(() => z.record(variable(), dotenvValue())),
};

const PROJECTS = {
  /** Settings for the runs in one workspace, by its path. Lists append, and flags still win. */
  projects: key<Record<string, ProjectConfig>>(() => z.record(word(), projectSchema())),
};

/** These decide which project it is, or belong to all runs alike. */
const NOT_FOR_ONE_PROJECT = [
  "$schema",
  "profile",
  "homeRoot",
  "workspace",
  "stateDir",
  "workspaceRoot",
  "maxConcurrent",
  "maxQueued",
] as const;

const INJECT = {
  required: {
    baseUrl: key(word),
    /** The variable that holds the key outside, and a placeholder inside. */
    keyEnv: key(variable),
    /** The variable that gets the local base URL inside. */
    baseUrlEnv: key(variable),
  },
  optional: {
    /** Default `authorization`, which carries `Bearer KEY`; any other header carries the bare key. */
    header: key(word),
    /** The word before the key. basic takes USER:PASSWORD, or a token alone. */
    scheme: key(() => z.enum(["bearer", "basic", "token"])),
    /** The HTTP methods that get the key. Default: all. */
    methods: key(words),
  },
};

const GIT = {
  required: {
    /** The repository's https URL, even if its remote uses ssh. */
    url: key(word),
    /** The variable that holds the token outside. */
    tokenEnv: key(variable),
  },
  optional: {
    /** The branches, or full refs, that may be pushed, each with at most one `*`. Default: none. */
    push: key(words),
  },
};

const CODEX = {
  binary: key(word),
  model: key(word),
  baseUrl: key(word),
  extraArgs: key(() => z.array(text())),
  apiKeyEnv: key(variable),
  authFile: key(word),
  authWritable: key(() => z.boolean()),
};

/**
 * The shape of a config; with `given`, only as much of it as that object needs.
 * @internal
 */
export function configSchema(given?: object): z.ZodMiniType<CageConfig> {
  return objectOf({ optional: { ...KEYS, ...PROJECTS } }, given);
}

let builtProjectSchema: z.ZodMiniType<ProjectConfig> | undefined;

/**
 * The shape of one entry of `projects`.
 * @internal
 */
export function projectSchema(): z.ZodMiniType<ProjectConfig> {
  const own = Object.entries(KEYS).filter(([name]) => !NOT_FOR_ONE_PROJECT.some((shared) => shared === name));
  return (builtProjectSchema ??= objectOf({ optional: Object.fromEntries(own) as typeof KEYS }));
}

/**
 * The shape of one key's value.
 * @internal
 */
export function settingSchema<Name extends keyof typeof KEYS>(name: Name): z.ZodMiniType<Required<CageConfig>[Name]> {
  return KEYS[name].build() as z.ZodMiniType<Required<CageConfig>[Name]>;
}

/** Loaders agree on no escape, so a value must fit between one kind of quotes as it is. */
function dotenvValue(): z.ZodMiniType<string> {
  const rule =
    "cannot be written so that all loaders read it alike: it has a carriage return, a doubled or last \\, or ' beside one of \" $ ` \\. Use env.set";
  const fits = (value: string): boolean =>
    !/\r|\\\\|\\$/.test(value) && !(value.includes("'") && /["$`\\]/.test(value));
  return text().check(z.refine(fits, rule));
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
    memory: amount,
    tasks: amount,
    cpuQuota: amount,
  } satisfies Record<keyof LimitsConfig, unknown>);
}
