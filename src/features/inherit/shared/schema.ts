import * as z from "zod/mini";
import { distinct, matching, reasoned, relativePath } from "../../../core/config/profile-shapes.js";
import { section } from "../../../core/config/shapes.js";

const patterns = distinct(matching(/^[\w@:.*-]+$/, "must be a name whose only wildcard is *"));
const keys = reasoned({ keys: patterns });

/** `profiles/inherit.json`. */
export const INHERIT_SCHEMA = section({
  git: section({ always: keys, carried: distinct(keys), signing: keys, paths: keys }),
  registries: distinct(
    reasoned({
      format: z.enum(["npmrc", "yarnrc", "yaml", "ini", "toml"]),
      /** Below the home root, the lowest rank first. */
      files: distinct(relativePath()),
      /** Variables that name a file in place of those. */
      movedBy: z.optional(patterns),
      /** Where the run finds the settings, below its HOME. Without it they become variables. */
      copy: z.optional(relativePath()),
      /** The programs that also look for the file in each directory above a project, and give up if they cannot read it. */
      searchedBy: z.optional(patterns),
      /** A project's own file, which the tool passes over in silence if it is closed. */
      projectFile: z.optional(relativePath()),
      /** The keys that say where packages come from, with the names of a nested key joined by dots. */
      mappings: patterns,
      /** Other keys that are carried, and whose loss needs no warning. */
      options: z.optional(patterns),
      variables: patterns,
    }),
  ),
});

export type InheritData = z.infer<typeof INHERIT_SCHEMA>;
export type PackageManager = InheritData["registries"][number];
export type GitKeys = InheritData["git"];
