import * as z from "zod/mini";
import { absolutePath, distinct, matching, reasoned, relativePath } from "../config/profile-shapes.js";
import { settingSchema } from "../config/schema.js";
import { section } from "../config/shapes.js";
import { NAME } from "../helper/walk.js";

const relativePaths = distinct(relativePath());
const absolutePaths = distinct(absolutePath());
const variable = matching(/^[A-Z][A-Z_]*$/, "must be a variable's name in capitals");
const variables = distinct(reasoned({ names: distinct(variable) }));
const places = distinct(reasoned({ paths: relativePaths }));
const grants = distinct(reasoned({ profiles: distinct(settingSchema("profile")), paths: absolutePaths }));
const size = { large: z.optional(z.boolean()), unwalked: z.optional(z.boolean()) };
const meaning = z.enum(Object.keys(NAME) as (keyof typeof NAME)[]);
const pattern = matching(/^[^/?[\]{}]{2,}$/, "must be a name whose only wildcard is *, as the helper knows no other");

/** The files under `profiles/` that the policy reads, by name. */
export const POLICY_SCHEMAS = {
  access: section({
    read: grants,
    device: grants,
    shared: grants,
    systemDirectories: reasoned({ exact: absolutePaths, beneath: absolutePaths }),
    variables,
    pathVariables: variables,
  }),
  "closed-places": section({
    home: distinct(reasoned({ paths: relativePaths, ...size })),
    variables: distinct(reasoned({ names: distinct(variable), ...size })),
    relocations: reasoned({ variables: z.record(variable, relativePath()) }),
    system: distinct(reasoned({ paths: absolutePaths })),
    runnerFiles: reasoned({ names: relativePaths }),
  }),
  names: distinct(reasoned({ means: distinct(meaning), patterns: distinct(pattern) })),
  source: section({
    code: reasoned({ endings: distinct(relativePath()) }),
    virtualenv: reasoned({ names: relativePaths }),
    toolchain: reasoned({ names: relativePaths }),
  }),
  startup: section({
    home: places,
    shellFiles: places,
    unitDirectories: places,
    tree: places,
    instructions: places,
    harmless: places,
    git: places,
  }),
  toolchains: section({
    managers: distinct(
      reasoned({
        variable,
        root: z.optional(relativePath()),
        // The empty path is the root itself.
        read: distinct(z.union([z.enum([""]), relativePath()], "must be a relative path in its shortest spelling")),
        pass: z.optional(distinct(variable)),
      }),
    ),
    optional: reasoned({ root: absolutePath(), runtimes: relativePaths }),
    installation: reasoned({ paths: relativePaths }),
    known: distinct(
      reasoned({ marker: relativePath(), except: z.optional(relativePaths), enter: z.optional(relativePaths) }),
    ),
  }),
};

export type PolicyFile<Name extends keyof typeof POLICY_SCHEMAS> = z.infer<(typeof POLICY_SCHEMAS)[Name]>;
