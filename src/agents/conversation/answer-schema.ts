import * as z from "zod/mini";
import { messageOf } from "../../core/base/errors.js";
import { CageError } from "../../core/contract/errors.js";
import type { Redactor } from "../../core/secrets/redact.js";
import { quote, type Failure } from "../turn/failure.js";
import { compileJsonSchema } from "./json-schema.js";

/** No agent can be relied on to check its answer, so the model is told the schema, and runcage holds it to it. */
export interface AnswerSchema {
  /** For the prompt. */
  instruction: string;
  read(answer: string, redactor: Redactor): Promise<{ value: unknown } | Failure>;
}

type Fit = (value: unknown) => Promise<{ value: unknown } | { fault: string }>;

const LARGEST_SCHEMA = 2 ** 20;

/** Throws for a schema that could not be enforced whole. */
export function readSchema(schema: unknown): AnswerSchema {
  if (typeof schema !== "object" || schema === null || Array.isArray(schema)) {
    throw new CageError("CONFIG_INVALID", "schema must be a JSON Schema, as an object, or a zod schema.");
  }
  const isZod = "_zod" in schema;
  if (!isZod && "parse" in schema) {
    throw new CageError("CONFIG_INVALID", "schema is not a zod 4 schema. Pass one, or a JSON Schema.");
  }
  const text = jsonSchemaText(() => (isZod ? z.toJSONSchema(schema as z.ZodMiniType, { io: "input" }) : schema));
  const fit = isZod ? zodFit(schema as z.ZodMiniType) : jsonFit(text);
  return {
    instruction: `Your last message must be one JSON value that fits this JSON Schema, and nothing else: ${text}`,
    async read(answer, redactor) {
      const fitted = await fitAnswer(answer, redactor, fit);
      if ("value" in fitted) return fitted;
      const message = `The answer does not fit the schema: ${quote(fitted.fault, redactor)}. Ask again, and say what was wrong.`;
      return { code: "OUTPUT_INVALID", reason: "other", message };
    },
  };
}

async function fitAnswer(answer: string, redactor: Redactor, fit: Fit): ReturnType<Fit> {
  // Models often put a fence around it.
  const [, json = answer] = /^```(?:json)?\r?\n([^]*)```$/.exec(answer.trim()) ?? [];
  let value: unknown;
  try {
    value = JSON.parse(json);
  } catch {
    return { fault: `it is not JSON, and begins ${JSON.stringify(answer.slice(0, 80))}` };
  }
  try {
    // An escape such as \/ hides a secret from the redaction of the text.
    return await fit(redactor.json(value));
  } catch (error) {
    return { fault: `it cannot be checked (${messageOf(error)})` };
  }
}

function jsonSchemaText(jsonSchema: () => unknown): string {
  try {
    const text = JSON.stringify(jsonSchema());
    if (text.length > LARGEST_SCHEMA) throw new Error("it is larger than 1 MiB");
    return text;
  } catch (cause) {
    const message = `schema cannot be converted to JSON Schema for the model: ${messageOf(cause).split("\n")[0]}. Use a simpler one.`;
    throw new CageError("CONFIG_INVALID", message, { cause });
  }
}

function zodFit(schema: z.ZodMiniType): Fit {
  return async (value) => {
    const result = await schema.safeParseAsync(value);
    if (result.success) return { value: result.data };
    const [{ path = [], message = "" } = {}] = result.error.issues;
    return { fault: `${["answer", ...path.map(String)].join(".")}: ${message}` };
  };
}

function jsonFit(text: string): Fit {
  const check = compileJsonSchema(JSON.parse(text) as object);
  return (value) => {
    const fault = check(value);
    return Promise.resolve(fault === undefined ? { value } : { fault });
  };
}
