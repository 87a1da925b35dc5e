import { expect, test } from "vitest";
import * as z from "zod";
import * as mini from "zod/mini";
import { createRedactor } from "../../../src/core/secrets/redact.js";
import { readSchema } from "../../../src/agents/conversation/answer-schema.js";

const read = (schema, answer) => readSchema(schema).read(answer, createRedactor(["made/up/key"]));
const TREE = { $defs: { tree: { type: "array", items: { $ref: "#/$defs/tree" } } }, $ref: "#/$defs/tree" };

test.each([
  [{ type: ["integer", "null"] }, 1, 1.5],
  [{ enum: [{ a: 1, b: 2 }] }, { b: 2, a: 1 }, { a: 1 }],
  [{ const: null }, null, 0],
  [{ minimum: 1 }, 1, 0],
  [{ maximum: 1 }, "no number", 2],
  [{ exclusiveMinimum: 1 }, 2, 1],
  [{ exclusiveMaximum: 1 }, 0, 1],
  [{ minLength: 2 }, "ab", "😀"],
  [{ maxLength: 1 }, "😀", "ab"],
  [{ pattern: "^a" }, "ab", "ba"],
  [{ minItems: 1 }, [1], []],
  [{ maxItems: 1 }, [1], [1, 2]],
  [{ uniqueItems: true }, [1, "1"], [[1], [1]]],
  [{ required: ["constructor"] }, { constructor: 1 }, {}],
  [{ properties: { format: { type: "string" } } }, { format: "x" }, { format: 1 }],
  [{ properties: { a: true }, additionalProperties: false }, { a: 1 }, { toString: 1 }],
  [{ allOf: [{ minimum: 1 }, { maximum: 2 }] }, 2, 3],
  [{ anyOf: [{ const: 1 }, { const: 2 }] }, 2, 3],
  [{ oneOf: [{ minimum: 1 }, { minimum: 2 }] }, 1, 2],
  [{ not: { type: "string" } }, 1, "x"],
  [TREE, [[[]]], [[[1]]]],
])("%j takes %j and not %j", async (schema, good, bad) => {
  expect(await read(schema, JSON.stringify(good))).toEqual({ value: good });
  expect(await read(schema, JSON.stringify(bad))).toMatchObject({ code: "OUTPUT_INVALID" });
});

test.each([
  [{ properties: { mail: { format: "email" } } }, "#/properties/mail/format"],
  [{ $defs: { unused: { if: {} } } }, "#/$defs/unused/if"],
  [{ requierd: ["a"] }, "cannot enforce"],
  [{ type: "text" }, "must be among"],
  [{ minimum: "1" }, "must be a number"],
  [{ pattern: "(" }, "a regular expression"],
  [{ items: [{}] }, "is no schema"],
  [{ $ref: "https://example.com/schema" }, "names no part"],
  [{ $ref: "#/$defs/missing" }, "names no part"],
  [{ required: [1] }, "#/required/0"],
  [{ $async: true }, "cannot enforce"],
  [JSON.parse('{"properties":{"__proto__":{"type":"string"}}}'), "has __proto__"],
  ["object", "must be a JSON Schema"],
])("%j is refused", (schema, words) => {
  expect(() => readSchema(schema)).toThrow(words);
});

test.each([
  [{ properties: { a: { items: { type: "string" } } } }, { a: ["x", 1] }, "answer.a[1] must be of type string"],
  [{ required: ["a"] }, {}, "answer.a is missing"],
  [{ additionalProperties: false }, { b: 1 }, "answer.b is not allowed"],
  [{ enum: ["x", "y"] }, "z", 'answer must be "x" or "y"'],
  [{ uniqueItems: true }, [1, 1], "answer must have no item twice"],
])("with %j, the message says what is wrong with %j", async (schema, bad, words) => {
  expect((await read(schema, JSON.stringify(bad))).message).toContain(words);
});

test("notes ask nothing of the answer, whichever draft $schema names", async () => {
  const schema = { $schema: "http://json-schema.org/draft-07/schema#", properties: { a: { default: 1, title: "A" } } };
  expect(await read(schema, "{}")).toEqual({ value: {} });
});

test("a long list is checked for repeats without comparing each pair", async () => {
  const list = Array.from({ length: 200_000 }, (_, at) => at);
  expect(await read({ uniqueItems: true }, JSON.stringify(list))).toHaveProperty("value.length", list.length);
});

test("a zod schema is told to the model, and reads the answer with its own rules", async () => {
  const schema = z.object({
    n: z.number().refine(async (n) => n > 0),
    word: z.string().transform((word) => word.length),
  });
  expect(readSchema(schema).instruction).toContain('"word":{"type":"string"}');
  expect(await read(schema, '{"n":1,"word":"abc"}')).toEqual({ value: { n: 1, word: 3 } });
  expect((await read(schema, '{"n":0,"word":"abc"}')).message).toContain("answer.n");
  expect(await read(mini.array(mini.number()), '["1"]')).toMatchObject({ code: "OUTPUT_INVALID" });
  expect(() => readSchema(z.date())).toThrow("cannot be converted to JSON Schema");
});

test("an answer may be fenced, and is invalid if it is prose or nested without end", async () => {
  expect(await read({}, "```json\n[1]\n```\n")).toEqual({ value: [1] });
  expect((await read({}, "Here it is: [1]")).message).toContain("it is not JSON");
  expect(await read(TREE, "[".repeat(1e5) + "]".repeat(1e5))).toMatchObject({ code: "OUTPUT_INVALID" });
});

test("a secret behind JSON's escapes is redacted in the value", async () => {
  expect(await read({}, '"made\\/up\\/key"')).toEqual({ value: "[redacted]" });
});
