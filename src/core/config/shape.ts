import type * as z from "zod/mini";
import { isRecord } from "../base/objects.js";
import type { CageConfig } from "../contract/config.js";
import { type Findings, type Key, shown, valueAt } from "./findings.js";
import { configSchema } from "./schema.js";
import { closest } from "../base/suggest.js";

const TYPE_NAMES: Record<string, string> = {
  string: "a string in quotes",
  boolean: "true or false",
  array: "a list in [ ]",
  object: "an object in { }",
  record: "an object in { }",
};

/**
 * Holds a config to the schema and returns what is valid of it, so that later checks can add their problems.
 * A refused list entry leaves a gap, which keeps the others' indexes.
 */
export function checkShape(config: unknown, findings: Findings): CageConfig {
  if (!isRecord(config) || config instanceof Promise) {
    const got = config instanceof Promise ? "a promise. Await it" : shown(config);
    findings.refuse([], `must be an object in { }, not ${got}.`);
    return {};
  }
  if (Object.keys(config).length === 0) return {};
  // zod drops this name from a record without a word.
  if (Object.hasOwn(Object(valueAt(config, ["env", "set"])) as object, "__proto__")) {
    findings.refuse(["env", "set", "__proto__"], "cannot be set. Use another name.");
  }
  const parsed = holdToSchema(configSchema(config), config, findings);
  if (parsed) return parsed;
  const valid = copy(config, 6);
  for (const { key = [] } of findings.problems) {
    const index = key.findIndex((part) => typeof part === "number");
    const refused = index < 0 ? key : key.slice(0, index + 1);
    const parent = valueAt(valid, refused.slice(0, -1));
    if (parent) Reflect.deleteProperty(parent, refused.at(-1) ?? "");
  }
  return valid as CageConfig;
}

/** The value as the schema reads it, or undefined after a finding for each fault. */
export function holdToSchema<Value>(
  schema: z.ZodMiniType<Value>,
  value: unknown,
  findings: Findings,
): Value | undefined {
  const { data, error } = schema.safeParse(value, { error: () => "" });
  for (const issue of error?.issues ?? []) reportIssue(issue, [], value, findings);
  return data;
}

function reportIssue(issue: z.core.$ZodIssue, base: Key, config: unknown, findings: Findings): void {
  const key = [...base, ...(issue.path as Key)];
  const value = valueAt(config, key);
  if (issue.code === "unrecognized_keys") {
    const hints = issue.message.split("\n");
    issue.keys.forEach((name, at) => findings.refuse([...key, name], `is not a setting. ${hints[at]}`));
    return;
  }
  if (issue.code === "invalid_union") {
    // The branch of the right type has complaints about the value's parts, which say more.
    const inner = issue.errors.find((issues) => issues.some(({ path }) => path.length > 0));
    if (inner) return inner.forEach((each) => reportIssue(each, key, config, findings));
  }
  findings.refuse(key, sentence(issue, value));
}

function sentence(issue: z.core.$ZodIssue, value: unknown): string {
  if (issue.code === "invalid_key") return `${issue.issues[0]?.message}.`;
  if (issue.code === "custom") return `${issue.message}.`;
  if (issue.code === "invalid_value") {
    const meant = typeof value === "string" ? closest(value, issue.values.map(String)) : undefined;
    const hint = meant ? ` Did you mean "${meant}"?` : "";
    return `must be one of ${issue.values.map(shown).join(", ")}, not ${shown(value)}.${hint}`;
  }
  const rule = issue.code === "invalid_type" && TYPE_NAMES[issue.expected];
  if (rule && value === undefined) return `is missing. Add it, as ${rule}.`;
  return `${rule ? `must be ${rule}` : issue.message}, not ${shown(value)}.`;
}

function copy(value: unknown, depth: number): unknown {
  if (depth === 0 || typeof value !== "object" || value === null) return value;
  if (Array.isArray(value)) return [...(value as unknown[])];
  return Object.fromEntries(Object.entries(value).map(([name, inner]) => [name, copy(inner, depth - 1)]));
}
