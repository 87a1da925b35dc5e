import * as z from "zod/mini";
import { reasoned, distinct, hostEntry, matching } from "./profile-shapes.js";
import { settingSchema } from "./schema.js";
import { section } from "./shapes.js";

const flag = z.boolean();
const profile = section({
  traits: reasoned({ value: section({ usersWorkspace: flag, runsTools: flag, readsHome: flag, unattended: flag }) }),
  scope: reasoned({ value: settingSchema("scope") }),
  broker: reasoned({ value: settingSchema("broker") }),
  unixSockets: reasoned({ value: settingSchema("unixSockets") }),
  dotenv: reasoned({ value: settingSchema("dotenv") }),
  inherit: reasoned({ value: settingSchema("inherit") }),
  limits: reasoned({ value: settingSchema("limits") }),
});

/** `profiles/defaults.json`. */
export const DEFAULTS_SCHEMA = section({ project: profile, tools: profile, text: profile });

export type DefaultsData = z.infer<typeof DEFAULTS_SCHEMA>;

/** `profiles/host-groups.json`. */
export const HOST_GROUPS_SCHEMA = z.record(
  matching(/^[a-z][a-z\d-]*$/, "must be a name in lower case"),
  reasoned({ hosts: distinct(hostEntry()) }),
);

export type HostGroups = z.infer<typeof HOST_GROUPS_SCHEMA>;
