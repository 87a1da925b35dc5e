import * as z from "zod/mini";
import type { CageConfig } from "../contract/config.js";
import { MOST_PROBLEMS } from "./findings.js";
import { unknownKeyHint } from "./suggest.js";

/** The shape of a config. Built on demand: a run without any setting does not pay for it. */
export function configSchema(): z.ZodMiniType<CageConfig> {
  const text = z.string().check(z.refine((value) => !value.includes("\0"), "must not hold a NUL character"));
  const word = text.check(z.refine((value) => value.trim() !== "", "must not be empty. Give a value or remove it"));
  const variable = z
    .string()
    .check(z.regex(/^[A-Za-z_]\w*$/, "must be a variable's name: letters, digits and _, without a digit first"));
  const optional = z.optional(word);
  const list = z.optional(z.array(word));
  const flag = z.optional(z.boolean());
  const amount = z.optional(z.union([z.string(), z.number()], 'must be a number or a string such as "10m" or "2GiB"'));
  return section({
    $schema: optional,
    profile: z.optional(z.enum(["project", "tools", "text"])),
    agent: optional,
    homeRoot: optional,
    workspace: optional,
    stateDir: optional,
    workspaceRoot: optional,
    gatewayRepo: optional,
    writeAllowlist: list,
    read: list,
    protect: list,
    secrets: list,
    notSecret: list,
    protectStartup: flag,
    env: z.optional(section({ pass: z.optional(z.array(variable)), set: z.optional(z.record(variable, text)) })),
    network: z.optional(
      z.union(
        [z.enum(["none", "open"]), section({ allow: z.array(word) })],
        'must be "none", "open" or { "allow": ["HOST"] }',
      ),
    ),
    inject: z.optional(z.array(section({ baseUrl: word, keyEnv: variable, baseUrlEnv: variable, header: optional }))),
    unixSockets: z.optional(z.enum(["own", "none"])),
    limits: z.optional(
      section({
        timeout: amount,
        output: amount,
        cpuTime: amount,
        addressSpace: amount,
        fileSize: amount,
        openFiles: amount,
        memory: amount,
        tasks: amount,
        cpuQuota: amount,
      }),
    ),
    scope: z.optional(z.enum(["required", "auto", "off"])),
    broker: z.optional(z.enum(["required", "auto"])),
    minLandlockAbi: wholeNumber(2),
    maxConcurrent: wholeNumber(1),
    maxQueued: wholeNumber(0),
    codex: z.optional(
      section({
        binary: optional,
        model: optional,
        baseUrl: optional,
        extraArgs: z.optional(z.array(text)),
        apiKeyEnv: z.optional(variable),
        authFile: optional,
        authWritable: flag,
      }),
    ),
  });
}

/** An object without other keys. The message of that issue is a line of advice for each key, in order. */
function section<Shape extends z.core.$ZodLooseShape>(shape: Shape): z.ZodMiniObject<Shape, z.core.$strict> {
  return z.strictObject(shape, {
    error: (issue) =>
      issue.code === "unrecognized_keys"
        ? issue.keys
            .slice(0, MOST_PROBLEMS)
            .map((key) => unknownKeyHint(key, Object.keys(shape)))
            .join("\n")
        : undefined,
  });
}

function wholeNumber(least: number): z.ZodMiniOptional<z.ZodMiniType<number>> {
  const message = `must be a whole number from ${least} up`;
  return z.optional(z.int(message).check(z.minimum(least, message)));
}
