import * as z from "zod/mini";
import { distinct, hostEntry, matching, reasoned } from "./profile-shapes.js";

/** `profiles/host-groups.json`. */
export const HOST_GROUPS_SCHEMA = z.record(
  matching(/^[a-z][a-z\d-]*$/, "must be a name in lower case"),
  reasoned({ hosts: distinct(hostEntry()) }),
);

export type HostGroups = z.infer<typeof HOST_GROUPS_SCHEMA>;
