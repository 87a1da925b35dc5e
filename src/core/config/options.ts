// What a JavaScript caller can get wrong, checked before anything starts. Each table is held to its public
// interface, so an option that is added there does not compile until it has its line here.
import * as z from "zod/mini";
import { isRecord } from "../base/objects.js";
import type { DiffOptions, GcOptions, RunChoice, UndoOptions } from "../contract/changes.js";
import type { CodexRequest } from "../contract/codex.js";
import type { CageOptions } from "../contract/config.js";
import { CageError } from "../contract/errors.js";
import type { AcceptOptions, HeldChoice } from "../contract/held.js";
import type { AllowOptions } from "../contract/live.js";
import type { CommandOptions, RunOptions, SpawnOptions } from "../contract/run.js";
import { shown } from "./findings.js";
import { word, words } from "./shapes.js";

/** Says what is wrong with a value, in words that follow the option's name. Undefined if nothing is. */
type Check = (value: unknown) => string | undefined;
export type OptionTable<Options> = Record<keyof Options, Check | typeof CHECKED_WHERE_READ>;

/** For an option whose reader has errors and codes of its own. */
const CHECKED_WHERE_READ = null;
const STREAMS: unknown[] = ["pipe", "inherit", "ignore"];
export const FLAG: Check = satisfying((value) => typeof value === "boolean", "must be true or false");
const CALLBACK = satisfying((value) => typeof value === "function", "must be a function");
const PATH = satisfying((value) => typeof value === "string", "must be a path as a string");
const PATHS = fitting(() => z.array(z.string()), "must be a list of paths");
const WORDS = fitting(words, "must be a list of strings");
const ENVIRONMENT = satisfying(isObject, 'must be an object such as { TZ: "UTC" }');

export const CAGE_OPTIONS: OptionTable<CageOptions> = {
  cwd: PATH,
  env: orNull(ENVIRONMENT),
  resolveHost: orNull(CALLBACK),
  checkPaths: orNull(FLAG),
};

const COMMAND_OPTIONS: OptionTable<CommandOptions> = {
  signal: satisfying(isSignal, "must be an AbortSignal"),
  cwd: satisfying(isText, "must be a path as a string"),
  checkout: satisfying(hasId, "must be what cage.checkout() resolved to, or { id }"),
  patchDigest: FLAG,
  label: satisfying(isLabel, "must be a string of 1 to 200 characters without control characters"),
  env: (value) => ENVIRONMENT(value) ?? variablesFault(value as object),
  limits: CHECKED_WHERE_READ,
  onSnapshotProgress: CALLBACK,
  onWait: CALLBACK,
  onWarning: CALLBACK,
  onAgentStart: CALLBACK,
  onDenial: CALLBACK,
  approve: CALLBACK,
};

export const RUN_OPTIONS: OptionTable<RunOptions> = {
  ...COMMAND_OPTIONS,
  input: fitting(
    () => z.union([z.string(), z.instanceof(Uint8Array)]),
    "must be a string or a Uint8Array. For a stream, use spawn",
  ),
  encoding: encodingFault,
};

export const SPAWN_OPTIONS: OptionTable<SpawnOptions> = {
  ...COMMAND_OPTIONS,
  stdio: satisfying(isStdio, 'must be "pipe", "inherit" or "ignore", or three of those or of descriptor numbers'),
  onSuspend: orNull(CALLBACK),
};

const CODEX_OPTIONS: OptionTable<CodexRequest> = {
  prompt: CHECKED_WHERE_READ,
  files: CHECKED_WHERE_READ,
  checkout: COMMAND_OPTIONS.checkout,
  label: COMMAND_OPTIONS.label,
  keepWorkspace: FLAG,
  onWait: CALLBACK,
  onWarning: CALLBACK,
  signal: COMMAND_OPTIONS.signal,
  onEvent: CALLBACK,
  limits: CHECKED_WHERE_READ,
};

// A misspelt `paths` or `dryRun` would undo or remove more than was meant, so these are checked like a run's options.
export const CHOICE_OPTIONS: OptionTable<RunChoice> = {
  id: fitting(z.string, "must be a run's id, or the start of one"),
  cwd: PATH,
};

export const DIFF_OPTIONS: OptionTable<DiffOptions> = { ...CHOICE_OPTIONS, onWait: CALLBACK };

export const UNDO_OPTIONS: OptionTable<UndoOptions> = {
  ...DIFF_OPTIONS,
  paths: PATHS,
  force: FLAG,
  all: FLAG,
  dryRun: FLAG,
};

export const HELD_OPTIONS: OptionTable<HeldChoice> = { ...CHOICE_OPTIONS, paths: PATHS };

export const ACCEPT_OPTIONS: OptionTable<AcceptOptions> = {
  ...HELD_OPTIONS,
  discard: FLAG,
  digests: fitting(() => z.array(z.string()), "must be a list of digests"),
};

export const GC_OPTIONS: OptionTable<GcOptions> = { dryRun: FLAG, onWait: CALLBACK };

export const ALLOW_OPTIONS: OptionTable<AllowOptions> = {
  ...CHOICE_OPTIONS,
  hosts: WORDS,
  sockets: WORDS,
  read: WORDS,
  write: WORDS,
  addDirs: WORDS,
  notSecret: WORDS,
  keep: WORDS,
  save: FLAG,
  configFile: fitting(word, "must be a path as a string"),
};

/** Refuses a value of the wrong kind, and an option that would otherwise be accepted and do nothing. */
export function checkOptions<Options extends object>(
  options: Options,
  table: OptionTable<NoInfer<Options>>,
  noSuch = (name: string) => `${name} is not an option here`,
): void {
  if (!isRecord(options)) {
    throw invalid("The options must be an object; the command's arguments go in its own array.");
  }
  const unknown = Object.keys(options).find((name) => !Object.hasOwn(table, name));
  if (unknown !== undefined) {
    const known = Object.keys(table).join(", ");
    throw invalid(`${noSuch(JSON.stringify(unknown))}. The options are ${known}.`);
  }
  for (const [name, check] of Object.entries<Check | null>(table)) {
    const value = options[name as keyof Options];
    if (check === CHECKED_WHERE_READ || value === undefined) continue;
    // probe option-values-checked: undefined
    const fault = check(value);
    if (fault) throw invalid(`${name} ${fault}.`);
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

/** Building the first schemas takes over a millisecond, so the options of a plain start are checked this way. */
function satisfying(test: (value: unknown) => boolean, rule: string): Check {
  return (value) => (test(value) ? undefined : rule);
}

function fitting(schema: () => z.ZodMiniType, rule: string): Check {
  return satisfying((value) => schema().safeParse(value).success, rule);
}

/** For an option where `null` means the default. */
function orNull(check: Check): Check {
  return (value) => (value === null ? undefined : check(value));
}

function variablesFault(env: object): string | undefined {
  const faulty = Object.entries(env).find(([name, value]) => !/^[^=\0]+$/.test(name) || !isText(value));
  return faulty && `${JSON.stringify(faulty[0])} needs a name without "=" and a string value without NUL bytes`;
}

function encodingFault(name: unknown): string | undefined {
  if (name === "buffer" || Buffer.isEncoding(name as string)) return undefined;
  return `${shown(name)} is unknown. Use "utf8", "buffer" or another of Node's`;
}

function isStdio(value: unknown): boolean {
  return Array.isArray(value) ? value.length === 3 && [...value].every(isStream) : isStream(value);
}

function isStream(value: unknown): boolean {
  return STREAMS.includes(value) || (Number.isSafeInteger(value) && Number(value) >= 0);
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
