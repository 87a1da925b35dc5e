// What a JavaScript caller can get wrong, checked before anything starts. Each table is held to its public
// interface, so an option that is added there does not compile until it has its line here.
import * as z from "zod/mini";
import { CageError } from "../contract/errors.js";
import type { CodexRequest } from "../contract/codex.js";
import type { CageOptions } from "../contract/config.js";
import type { CommandOptions, RunOptions, SpawnOptions } from "../contract/run.js";
import { shown } from "./findings.js";

interface Option {
  /** Built when a value first needs it. */
  schema(): z.ZodMiniType;
  /** How the message goes on after the option's name. */
  rule: string;
  /** Values that pass without the schema. Building the first ones takes over a millisecond, which a plain run saves. */
  usual?(value: unknown): boolean;
}
export type OptionTable<Options> = Record<keyof Options, Option | typeof CHECKED_WHERE_READ>;

/** For an option whose reader has errors and codes of its own. */
const CHECKED_WHERE_READ = null;
const STREAMS = ["pipe", "inherit", "ignore"];
const FLAG: Option = { schema: z.boolean, rule: "must be true or false", usual: (value) => typeof value === "boolean" };
const CALLBACK = satisfying((value) => typeof value === "function", "must be a function");
const ENVIRONMENT_RULE = 'must be an object such as { TZ: "UTC" }';

export const CAGE_OPTIONS: OptionTable<CageOptions> = {
  cwd: satisfying((value) => typeof value === "string", "must be a path as a string"),
  env: orNull(satisfying(isObject, ENVIRONMENT_RULE)),
  resolveHost: orNull(CALLBACK),
  checkPaths: orNull(FLAG),
};

const COMMAND_OPTIONS: OptionTable<CommandOptions> = {
  signal: satisfying(isSignal, "must be an AbortSignal"),
  cwd: satisfying(isText, "must be a path as a string"),
  checkout: satisfying(hasId, "must be what cage.checkout() resolved to, or { id }"),
  label: satisfying(isLabel, "must be a string of 1 to 200 characters without control characters"),
  // `z.record` takes plain objects alone, and `process.env` is none.
  env: { schema: () => z.custom<object>(isObject).check(z.superRefine(checkVariables)), rule: ENVIRONMENT_RULE },
  limits: CHECKED_WHERE_READ,
  onSnapshotProgress: CALLBACK,
  onDenial: CALLBACK,
  approve: CALLBACK,
};

export const RUN_OPTIONS: OptionTable<RunOptions> = {
  ...COMMAND_OPTIONS,
  input: {
    schema: () => z.union([z.string(), z.instanceof(Uint8Array)]),
    rule: "must be a string or a Uint8Array. For a stream, use spawn",
  },
  encoding: { schema: encoding, rule: "must name an encoding" },
};

export const SPAWN_OPTIONS: OptionTable<SpawnOptions> = {
  ...COMMAND_OPTIONS,
  stdio: {
    schema: stdio,
    rule: 'must be "pipe", "inherit" or "ignore", or three of those or of descriptor numbers',
    usual: (value) => STREAMS.includes(value as string),
  },
  onSuspend: orNull(CALLBACK),
  onWait: CALLBACK,
};

const CODEX_OPTIONS: OptionTable<CodexRequest> = {
  prompt: CHECKED_WHERE_READ,
  files: CHECKED_WHERE_READ,
  checkout: COMMAND_OPTIONS.checkout,
  label: COMMAND_OPTIONS.label,
  keepWorkspace: FLAG,
  signal: COMMAND_OPTIONS.signal,
  onEvent: CALLBACK,
  limits: CHECKED_WHERE_READ,
};

const schemas = new Map<Option, z.ZodMiniType>();

/** Refuses a value of the wrong kind, and an option that would otherwise be accepted and do nothing. */
export function checkOptions<Options extends object>(
  options: Options,
  table: OptionTable<NoInfer<Options>>,
  noSuch = (name: string) => `${name} is not an option here`,
): void {
  if (typeof options !== "object" || options === null || Array.isArray(options)) {
    throw invalid("The options must be an object; the command's arguments go in its own array.");
  }
  const unknown = Object.keys(options).find((name) => !Object.hasOwn(table, name));
  if (unknown !== undefined) {
    const known = Object.keys(table).join(", ");
    throw invalid(`${noSuch(JSON.stringify(unknown))}. The options are ${known}.`);
  }
  for (const [name, option] of Object.entries<Option | null>(table)) {
    const value = options[name as keyof Options];
    if (option !== CHECKED_WHERE_READ && value !== undefined) checkOption(name, value, option);
  }
}

export function checkCommand(argv: string[]): void {
  if (Array.isArray(argv) && argv[0] && [...argv].every(isText)) return;
  throw invalid(
    'The command must be an array of strings without NUL bytes, its first not empty, such as ["npm", "test"].',
  );
}

export function checkCodexRequest(request: CodexRequest): void {
  if (typeof request?.prompt !== "string") {
    throw invalid('codex() takes its prompt as a string: codex({ prompt: "…" }).');
  }
  if (request.prompt.trim() === "") throw invalid("The prompt is empty. Give Codex something to answer.");
  checkOptions(request, CODEX_OPTIONS, (name) => `codex() has no option ${name}`);
}

function checkOption(name: string, value: unknown, option: Option): void {
  if (option.usual?.(value)) return;
  const schema = schemas.get(option) ?? option.schema();
  schemas.set(option, schema);
  const { error } = schema.safeParse(value, { error: () => option.rule });
  if (error) throw invalid(`${name} ${error.issues[0]?.message}.`);
}

/** For a value that has no parts to check. */
function satisfying(test: (value: unknown) => boolean, rule: string): Option {
  return { schema: () => z.custom(test), rule, usual: test };
}

/** For an option where `null` means the default. */
function orNull(option: Option): Option {
  return { ...option, schema: () => z.nullable(option.schema()) };
}

function checkVariables(env: object, context: z.core.$RefinementCtx): void {
  const rule = 'needs a name without "=" and a string value without NUL bytes';
  for (const [name, value] of Object.entries(env)) {
    if (!/^[^=\0]+$/.test(name) || !isText(value)) context.addIssue(`${JSON.stringify(name)} ${rule}`);
  }
}

function encoding(): z.ZodMiniType {
  return z.custom((name) => name === "buffer" || Buffer.isEncoding(name as string), {
    error: ({ input }) => `${shown(input)} is unknown. Use "utf8", "buffer" or another of Node's`,
  });
}

function stdio(): z.ZodMiniType {
  const stream = z.union([z.enum(STREAMS), z.int().check(z.minimum(0))]);
  return z.union([stream, z.tuple([stream, stream, stream])]);
}

function isObject(value: unknown): boolean {
  return typeof value === "object" && value !== null;
}

/** Not `instanceof`: a test runner or a polyfill brings a class of its own. */
function isSignal(value: unknown): boolean {
  return typeof (value as AbortSignal | null)?.addEventListener === "function";
}

function hasId(value: unknown): boolean {
  return typeof (value as { id?: unknown } | null)?.id === "string";
}

function isLabel(value: unknown): boolean {
  return typeof value === "string" && /^[^\p{Cc}\p{Cs}]{1,200}$/u.test(value);
}

function isText(value: unknown): boolean {
  return typeof value === "string" && !value.includes("\0");
}

function invalid(message: string): CageError {
  return new CageError("CONFIG_INVALID", message);
}
