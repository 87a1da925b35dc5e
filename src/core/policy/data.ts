import { accountHome } from "../config/paths.js";
import { readProfileData } from "../installation.js";
import type { NAME } from "../helper/walk.js";
import type { PolicyFile } from "./data-schemas.js";

interface Paths {
  paths: string[];
}

/** How a secret directory is searched for links: a large one near its top only, an unwalked one not at all. */
export type Size = Pick<PolicyFile<"closed-places">["home"][number], "large" | "unwalked">;

/** The files under `profiles/` that the policy reads. data-schemas.ts has their shapes. */
export interface PolicyData {
  access: PolicyFile<"access">;
  credentials: PolicyFile<"closed-places">;
  names: PolicyFile<"names">;
  source: PolicyFile<"source">;
  startup: PolicyFile<"startup">;
  toolchains: PolicyFile<"toolchains">;
  /** The account's own home, whatever `HOME` and `homeRoot` say. */
  accountHome: string | undefined;
}

export function loadPolicyData(): PolicyData {
  return {
    access: readProfileData("access"),
    credentials: readProfileData("closed-places"),
    names: readProfileData("names"),
    source: readProfileData("source"),
    startup: readProfileData("startup"),
    toolchains: readProfileData("toolchains"),
    accountHome: accountHome(),
  };
}

export function pathsOf(groups: Paths[]): string[] {
  return groups.flatMap((group) => group.paths);
}

/** The patterns that have this meaning. Those for directories are plain names in lower case. */
export function namesMeaning({ names }: PolicyData, meaning: keyof typeof NAME): string[] {
  return names.flatMap(({ means, patterns }) => (means.includes(meaning) ? patterns : []));
}
