import { userInfo } from "node:os";
import { readProfileData } from "../config/installation.js";
import type { ProfileName } from "../contract/settings.js";
import type { NAME } from "../helper/walk.js";

interface Paths {
  paths: string[];
}

/** How a secret directory is searched for links: a large one near its top only, an unwalked one not at all. */
export interface Size {
  large?: boolean;
  unwalked?: boolean;
}

type Names = { names: string[] };

/** The files under `profiles/` that the policy reads, less their reasons. */
export interface PolicyData {
  access: Record<"read" | "device" | "shared", (Paths & { profiles: ProfileName[] })[]> & {
    systemDirectories: { exact: string[]; beneath: string[] };
    variables: Names[];
    pathVariables: Names[];
  };
  credentials: {
    home: (Paths & Size)[];
    variables: (Names & Size)[];
    relocations: { variables: Record<string, string> };
    system: Paths[];
    runnerFiles: Names;
  };
  names: { means: (keyof typeof NAME)[]; patterns: string[] }[];
  source: { code: { endings: string[] }; virtualenv: Names };
  startup: Record<"home" | "shellFiles" | "unitDirectories" | "tree" | "instructions" | "git", Paths[]>;
  toolchains: {
    managers: { variable: string; root?: string; read: string[]; pass?: string[] }[];
    installation: Paths;
  };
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

function accountHome(): string | undefined {
  try {
    return userInfo().homedir;
  } catch {
    // A container's user may have no entry in the password file.
    return undefined;
  }
}
