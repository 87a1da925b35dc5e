import { existsSync } from "node:fs";
import * as z from "zod/mini";
import { homeFilePath } from "../../core/installation.js";
import { distinct, matching, reasoned, relativePath } from "../../core/config/profile-shapes.js";
import { section } from "../../core/config/shapes.js";

const variable = matching(/^[A-Z][A-Z\d_]*$/, "must be a variable's name in capitals");
const name = matching(/^(?!\.\.?$)[\w.-]{2,}$/, "must be a plain file name");
const place = matching(/^(~(\/[\w.-]+)+|\$[A-Z][A-Z\d_]*(\/[\w.-]+)*)$/, "must start with ~/ or with $VARIABLE");
const patterns = distinct(
  matching(
    /^(?!.*(^|\/)\.\.?(\/|$))(?!.*\*\*.)[\w.*@-]+(\/[\w.*@-]+)*\/?$/,
    "must be a relative path. It may have * in a name, and end in /** for every file or in / for directories alone",
  ),
);
const template = matching(
  /^([^{}]|\{(home|tmp|sockets|cache)\})+$/,
  "may use {home}, {tmp}, {sockets} and {cache}, and no other braces",
);
const homeFile = name.check(z.refine((file) => existsSync(homeFilePath(file)), "must be in profiles/home-files/"));

const VARIABLE = reasoned({
  name: variable,
  value: template,
  quoting: z.optional(z.enum(["url", "jvm"])),
  list: z.optional(
    section({ separator: z.string(), default: z.optional(z.string()), fallback: z.optional(z.string()) }),
  ),
});

const ECOSYSTEM = reasoned({
  when: z.optional(section({ names: z.optional(distinct(name)), commands: z.optional(distinct(name)) })),
  places: z.optional(distinct(place)),
  onlyWith: z.optional(name),
  // The empty pattern is the place itself.
  read: z.optional(z.union([patterns, z.tuple([z.literal("")])])),
  judged: z.optional(patterns),
  mirror: z.optional(
    section({
      into: relativePath(),
      link: z.optional(patterns),
      copy: z.optional(patterns),
      renew: z.optional(patterns),
    }),
  ),
  files: z.optional(z.record(relativePath(), homeFile)),
  unshare: z.optional(section({ directory: name, marker: z.optional(name), records: patterns })),
  variables: z.optional(distinct(VARIABLE)),
  pass: z.optional(distinct(section({ name: variable, ifReadable: z.optional(relativePath()) }))),
}).check(
  z.refine(({ places, read }) => !read || places !== undefined, "has read, and needs places to read in"),
  z.refine(({ read, mirror }) => !mirror || read !== undefined, "has a mirror, whose links need read"),
  z.refine(({ read, variables }) => read !== undefined || !usesCache(variables), "uses {cache}, which needs read"),
);

/** `profiles/ecosystems.json`. docs/internals/ecosystems.md says what each field means. */
export const ECOSYSTEMS_SCHEMA = z.record(matching(/^[a-z][a-z\d-]*$/, "must be a name in lower case"), ECOSYSTEM);

export type Ecosystem = z.infer<typeof ECOSYSTEM>;
export type Ecosystems = z.infer<typeof ECOSYSTEMS_SCHEMA>;
export type EcosystemVariable = z.infer<typeof VARIABLE>;

function usesCache(variables: { value: string }[] | undefined): boolean {
  return variables?.some(({ value }) => value.includes("{cache}")) === true;
}
