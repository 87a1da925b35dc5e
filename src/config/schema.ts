import * as z from "zod/mini";
import type { CageConfig } from "../contract/config.js";
import { MOST_PROBLEMS } from "./findings.js";
import { unknownKeyHint } from "../base/suggest.js";

type Config = Required<CageConfig>;

// Each is built only for a config that has its key: building them all would add several milliseconds to a start.
const KEYS: { [Name in keyof Config]: () => z.ZodMiniType<Config[Name]> } = {
  $schema: word,
  profile: () => z.enum(["project", "tools", "text"]),
  agent: word,
  homeRoot: word,
  workspace: word,
  stateDir: word,
  workspaceRoot: word,
  gatewayRepo: word,
  writeAllowlist: words,
  read: words,
  protect: words,
  secrets: words,
  notSecret: words,
  protectStartup: () => z.boolean(),
  env: () => section({ pass: z.optional(z.array(variable())), set: z.optional(z.record(variable(), text())) }),
  network: () =>
    z.union([z.enum(["none", "open"]), section({ allow: words() })], 'must be "none", "open" or { "allow": ["HOST"] }'),
  inject: () =>
    z.array(section({ baseUrl: word(), keyEnv: variable(), baseUrlEnv: variable(), header: z.optional(word()) })),
  unixSockets: () => z.enum(["own", "none"]),
  limits() {
    const amount = z.optional(
      z.union([z.string(), z.number()], 'must be a number or a string such as "10m" or "2GiB"'),
    );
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
    });
  },
  scope: () => z.enum(["required", "auto", "off"]),
  broker: () => z.enum(["required", "auto"]),
  minLandlockAbi: () => wholeNumber(2),
  maxConcurrent: () => wholeNumber(1),
  maxQueued: () => wholeNumber(0),
  codex() {
    const optionalWord = z.optional(word());
    return section({
      binary: optionalWord,
      model: optionalWord,
      baseUrl: optionalWord,
      extraArgs: z.optional(z.array(text())),
      apiKeyEnv: z.optional(variable()),
      authFile: optionalWord,
      authWritable: z.optional(z.boolean()),
    });
  },
};

/** The shape of a config; with `given`, only as much of it as that object needs. */
export function configSchema(given: object = KEYS): z.ZodMiniType<CageConfig> {
  const needed = Object.entries(KEYS).filter(([name]) => name in given);
  return section(Object.fromEntries(needed.map(([name, build]) => [name, z.optional(build())])), Object.keys(KEYS));
}

/** An object without other keys. The message of that issue is a line of advice for each key, in order. */
function section<Shape extends z.core.$ZodLooseShape>(
  shape: Shape,
  known = Object.keys(shape),
): z.ZodMiniObject<Shape, z.core.$strict> {
  const advise = (keys: string[]): string[] => keys.slice(0, MOST_PROBLEMS).map((key) => unknownKeyHint(key, known));
  return z.strictObject(shape, {
    error: (issue) => (issue.code === "unrecognized_keys" ? advise(issue.keys).join("\n") : undefined),
  });
}

function text(): z.ZodMiniString<string> {
  return z.string().check(z.refine((value) => !value.includes("\0"), "must not hold a NUL character"));
}

function word(): z.ZodMiniString<string> {
  return text().check(z.refine((value) => value.trim() !== "", "must not be empty. Give a value or remove it"));
}

function words(): z.ZodMiniType<string[]> {
  return z.array(word());
}

function variable(): z.ZodMiniString<string> {
  const message = "must be a variable's name: letters, digits and _, without a digit first";
  return z.string().check(z.regex(/^[A-Za-z_]\w*$/, message));
}

function wholeNumber(least: number): z.ZodMiniType<number> {
  const message = `must be a whole number from ${least} up`;
  return z.int(message).check(z.minimum(least, message));
}
