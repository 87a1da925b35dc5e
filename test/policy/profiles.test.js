import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { z } from "zod";
import { readProfileData } from "../../src/config/installation.js";
import { NAME } from "../../src/helper/walk.js";

const list = (item) =>
  z
    .array(item)
    .min(1)
    .refine((items) => new Set(items).size === items.length, "has an entry twice");
const entry = (shape) => z.strictObject({ reason: z.string().min(5), ...shape });
const relative = z
  .string()
  .refine((path) => path.split("/").every((name) => !/^\.{0,2}$/.test(name)), "is not canonical");
const absolute = z.union([
  z.literal("/"),
  z
    .string()
    .startsWith("/")
    .transform((path) => path.slice(1))
    .pipe(relative),
]);
const variable = z.string().regex(/^[A-Z][A-Z_]*$/);
const size = { large: z.literal(true).optional(), unwalked: z.literal(true).optional() };
const places = list(entry({ paths: list(relative) }));
const grants = list(entry({ profiles: list(z.enum(["project", "tools", "text"])), paths: list(absolute) }));
const variables = list(entry({ names: list(variable) }));
// The helper's matcher knows only `*`.
const pattern = z.string().regex(/^[^/?[\]{}]{2,}$/);

const SCHEMAS = {
  access: z.strictObject({
    read: grants,
    device: grants,
    shared: grants,
    systemDirectories: entry({ exact: list(absolute), beneath: list(absolute) }),
    variables,
    pathVariables: variables,
  }),
  "closed-places": z.strictObject({
    home: list(entry({ paths: list(relative), ...size })),
    variables: list(entry({ names: list(variable), ...size })),
    relocations: entry({ variables: z.record(variable, relative) }),
    system: list(entry({ paths: list(absolute) })),
    runnerFiles: entry({ names: list(relative) }),
  }),
  names: list(entry({ means: list(z.enum(Object.keys(NAME))), patterns: list(pattern) })),
  startup: z.strictObject(
    Object.fromEntries(
      ["home", "shellFiles", "unitDirectories", "tree", "instructions", "git"].map((key) => [key, places]),
    ),
  ),
  toolchains: z.strictObject({
    managers: list(
      entry({
        variable,
        root: relative.optional(),
        read: list(relative.or(z.literal(""))),
        pass: list(variable).optional(),
      }),
    ),
    installation: entry({ paths: list(relative) }),
  }),
};

test.each(Object.keys(SCHEMAS))("profiles/%s.json fits its schema, with a reason on each entry", (name) => {
  expect(SCHEMAS[name].safeParse(readProfileData(name)).error?.issues).toBeUndefined();
});

test("the policy page lists every skipped directory and every variable that is passed", () => {
  const page = readFileSync(`${import.meta.dirname}/../../docs/policy.md`, "utf8");
  const { variables: plain, pathVariables } = readProfileData("access");
  const skipped = readProfileData("names").filter(({ means }) => means.some((each) => each.startsWith("skipped")));
  const names = [...plain, ...pathVariables, ...skipped].flatMap((group) => group.names ?? group.patterns);
  expect(names.filter((name) => !page.includes(`\`${name}\``))).toEqual([]);
});
