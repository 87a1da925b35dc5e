import * as z from "zod/mini";
import { distinct, matching, reasoned, relativePath } from "../../../core/config/profile-shapes.js";
import { section } from "../../../core/config/shapes.js";

const patterns = distinct(matching(/^!?[\w@:.*-]+$/, "must be a name whose only wildcard is *, or ! and such a name"));
const keys = reasoned({ keys: patterns });
const file = matching(/^(?:[\w.-]+\/)*(?:[\w.-]+|\*)$/, "must be a relative path, whose last name may be *");

/** `profiles/inherit.json`. Outside `git`, a key is matched as its words in lower case, joined by `_`. */
export const INHERIT_SCHEMA = section({
  git: section({ always: keys, logins: keys, signing: keys, directories: keys, guards: keys, variables: keys }),
  sources: keys,
  places: keys,
  registries: distinct(
    reasoned({
      format: z.enum(["npmrc", "yarnrc", "yaml", "ini", "toml", "properties", "xml", "script"]),
      /** Below the home root. Each is copied to the same place in the run's HOME. */
      files: z.optional(distinct(file)),
      /** Variables that name one more such file. */
      namedBy: z.optional(patterns),
      /** The settings become variables, and no file is written. */
      asVariables: z.optional(z.boolean()),
      /** What a relative path in the file starts from, seen from the file's directory. */
      relativeTo: z.optional(z.enum([".", ".."])),
      /** The key that lists further files. */
      includes: z.optional(z.string()),
      /** The programs that also look for the file in each directory above a project, and give up if they cannot read it. */
      searchedBy: z.optional(patterns),
      /** A project's own file, which the tool passes over in silence if it is closed. */
      projectFile: z.optional(relativePath()),
      /** Credentials that neither their name nor their value gives away, and sections of them. */
      credentials: z.optional(patterns),
      /** Takes the place of a file that cannot come along, so that the tool fetches nothing. */
      closed: z.optional(z.string()),
      variables: z.optional(patterns),
    }),
  ),
});

export type InheritData = z.infer<typeof INHERIT_SCHEMA>;
export type PackageManager = InheritData["registries"][number];
export type GitKeys = InheritData["git"];
