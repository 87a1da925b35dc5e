import { Ajv2020, type ErrorObject, type Options, type ValidateFunction } from "ajv/dist/2020.js";
import { canonicalJson } from "../../core/audit/canonical.js";
import { messageOf } from "../../core/base/errors.js";
import { CageError } from "../../core/contract/errors.js";

const OPTIONS: Options = {
  strict: true,
  // These refuse valid schemas for their style, such as `minimum` without `type`.
  strictTypes: false,
  strictRequired: false,
  // `constructor` is not a property of every answer.
  ownProperties: true,
  // `ALLOWED` stands in for the standard's own meta-schemas, whichever `$schema` names.
  meta: false,
  validateSchema: false,
  verbose: true,
  logger: false,
};

/** These ask nothing of a value. */
const NOTES = [
  "$schema",
  "$comment",
  "title",
  "description",
  "default",
  "examples",
  "deprecated",
  "readOnly",
  "writeOnly",
];
const BOUNDS = [
  "minimum",
  "maximum",
  "exclusiveMinimum",
  "exclusiveMaximum",
  "minLength",
  "maxLength",
  "minItems",
  "maxItems",
];
const TYPES = ["null", "boolean", "string", "number", "integer", "array", "object"];
const NO_PART = 'names no part of this schema. Write it like "#/$defs/name"';

const SCHEMA = { $ref: "#" };
const LISTED_SCHEMAS = { type: "array", items: SCHEMA, description: "must be an array of schemas" };
const NAMED_SCHEMAS = {
  type: "object",
  additionalProperties: SCHEMA,
  // Ajv passes over a property of this name.
  propertyNames: { not: { const: "__proto__" }, description: "has __proto__, which runcage cannot enforce. Rename it" },
  description: "must be an object of schemas",
};

/**
 * The schemas that runcage takes. Ajv's strict mode sees only the parts that an answer can reach, and does not say where
 * a fault lies. Each `description` is what the caller is told about a part that does not fit.
 */
const ALLOWED = {
  type: ["object", "boolean"],
  description: "is no schema. Write an object, true or false",
  additionalProperties: false,
  properties: {
    ...each(NOTES, true),
    ...each(BOUNDS, { type: "number", description: "must be a number" }),
    ...each(["items", "additionalProperties", "not"], SCHEMA),
    ...each(["allOf", "anyOf", "oneOf"], LISTED_SCHEMAS),
    ...each(["properties", "$defs", "definitions"], NAMED_SCHEMAS),
    type: {
      anyOf: [{ enum: TYPES }, { type: "array", minItems: 1, items: { enum: TYPES } }],
      description: `must be among ${TYPES.join(", ")}`,
    },
    const: true,
    enum: { type: "array", minItems: 1, description: "must be an array with at least one value" },
    required: { type: "array", items: { type: "string" }, description: "must be an array of names" },
    uniqueItems: { type: "boolean", description: "must be true or false" },
    pattern: { type: "string", format: "regex", description: "must be a regular expression" },
    $ref: { type: "string", pattern: "^#(/|$)", description: NO_PART },
  },
};

let isAllowed: ValidateFunction | undefined;

/** Refuses a keyword that would not be enforced, wherever it stands. The function returns what is wrong with a value. */
export function compileJsonSchema(schema: object): (value: unknown) => string | undefined {
  const fits = compile(schema);
  return (value) => (fits(value) ? undefined : describeMisfit(fits.errors?.at(-1) as ErrorObject));
}

function compile(schema: object): ValidateFunction {
  isAllowed ??= new Ajv2020({ ...OPTIONS, formats: { regex: isRegExp } }).compile(ALLOWED);
  try {
    // probe unknown-keyword-refused: false
    if (!isAllowed(schema)) throw refusalFor(isAllowed.errors ?? []);
    return withLinearUniqueItems(new Ajv2020(OPTIONS)).compile(schema);
  } catch (cause) {
    if (cause instanceof CageError) throw cause;
    const { missingRef } = cause as { missingRef?: string };
    if (missingRef !== undefined) throw refusal(missingRef, NO_PART);
    const why =
      cause instanceof RangeError ? "it is too deep, or has an object with thousands of properties" : messageOf(cause);
    throw new CageError("CONFIG_INVALID", `The schema cannot be enforced: ${why}. Use a simpler one.`, { cause });
  }
}

/** Ajv compares every item with every other. A run writes the answer, and could stall this process with a long list. */
function withLinearUniqueItems(ajv: Ajv2020): Ajv2020 {
  ajv.removeKeyword("uniqueItems");
  ajv.addKeyword({
    keyword: "uniqueItems",
    type: "array",
    errors: false,
    error: { message: "must have no item twice" },
    validate: (isWanted: boolean, items: unknown[]) =>
      !isWanted || new Set(items.map(canonicalJson)).size === items.length,
  });
  return ajv;
}

function refusalFor(errors: ErrorObject[]): CageError {
  const error = errors.find(({ parentSchema }) => parentSchema?.description) ?? (errors[0] as ErrorObject);
  const { instancePath, params, parentSchema, message } = error;
  if (params.additionalProperty === undefined) {
    return refusal(`#${instancePath}`, String(parentSchema?.description ?? message));
  }
  const why = "is a keyword that runcage cannot enforce. Remove it, or pass a zod schema";
  return refusal(`#${instancePath}/${params.additionalProperty}`, why);
}

function refusal(at: string, why: string): CageError {
  return new CageError("CONFIG_INVALID", `In the schema, ${JSON.stringify(at.slice(-200))} ${why}.`);
}

function describeMisfit({ instancePath, keyword, params, schema, message }: ErrorObject): string {
  const steps = instancePath.split("/").slice(1);
  const path = `answer${steps.map(describeStep).join("")}`;
  if (keyword === "required") return `${path}.${params.missingProperty} is missing`;
  if (keyword === "additionalProperties") return `${path}.${params.additionalProperty} is not allowed`;
  if (keyword === "false schema") return `${path} is not allowed`;
  if (keyword === "type") return `${path} must be of type ${[schema].flat().join(" or ")}`;
  if (keyword === "const") return `${path} must be ${canonicalJson(schema)}`;
  if (keyword === "enum") return `${path} must be ${(schema as unknown[]).map(canonicalJson).join(" or ")}`;
  return `${path} ${message}`;
}

/** A step of a JSON pointer, as JavaScript writes it. */
function describeStep(step: string): string {
  return /^\d+$/.test(step) ? `[${step}]` : `.${step.replaceAll("~1", "/").replaceAll("~0", "~")}`;
}

function each(keywords: string[], schema: object | boolean): object {
  return Object.fromEntries(keywords.map((keyword) => [keyword, schema]));
}

function isRegExp(source: string): boolean {
  try {
    new RegExp(source, "u");
    return true;
  } catch {
    return false;
  }
}
