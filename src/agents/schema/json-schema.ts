import { CageError } from "../../core/contract/errors.js";
import { firstFault, isObject, KEYWORDS, NOTES, type Check, type Keyword, type Scope } from "./keywords.js";

const DEEPEST = 100;

/** Refuses a keyword that it would not enforce, wherever it stands. */
export function compileJsonSchema(root: unknown): Check {
  const checks = new Map<string, Check>();
  const references = new Map<string, string>();

  const compile = (schema: unknown, at: string, depth: number): Check => {
    if (depth > DEEPEST) throw refusal(at, `is nested more than ${DEEPEST} deep. Use $ref`);
    if (typeof schema === "boolean") return keep(at, (_, path) => (schema ? undefined : `${path} is not allowed`));
    if (!isObject(schema)) throw refusal(at, "is no schema. Write an object, true or false");
    const parts = Object.entries(schema)
      .filter(([name]) => !NOTES.includes(name))
      .map(([name, argument]) => {
        const here = `${at}/${escape(name)}`;
        return keywordAt(here, name)(argument, {
          schema,
          below: (inner, key) => compile(inner, key === undefined ? here : `${here}/${escape(key)}`, depth + 1),
          refer(target) {
            references.set(target, here);
            return (value, path) => checks.get(target)?.(value, path);
          },
          refuse(rule) {
            throw refusal(here, `must be ${rule}`);
          },
        } satisfies Scope);
      });
    return keep(at, (value, path) => firstFault(parts, (check) => check(value, path)));
  };
  const keep = (at: string, check: Check): Check => checks.set(at, check).get(at) as Check;

  const check = compile(root, "#", 0);
  for (const [target, at] of references) {
    if (!checks.has(target)) throw refusal(at, 'names no part of this schema. Write it like "#/$defs/name"');
  }
  return check;
}

function keywordAt(at: string, name: string): Keyword {
  if (Object.hasOwn(KEYWORDS, name)) return KEYWORDS[name] as Keyword;
  throw refusal(at, "is a keyword that runcage cannot enforce. Remove it, or pass a zod schema");
}

/** As in a JSON pointer. */
function escape(key: string): string {
  return key.replaceAll("~", "~0").replaceAll("/", "~1");
}

function refusal(at: string, why: string): CageError {
  return new CageError("CONFIG_INVALID", `In the schema, ${JSON.stringify(at.slice(-200))} ${why}.`);
}
