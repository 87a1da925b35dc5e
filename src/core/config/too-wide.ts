import { isWithin } from "../base/names.js";
import { isWithinAny } from "../base/paths.js";

export interface SystemDirectories {
  exact: string[];
  beneath: string[];
}

interface Bounds {
  homeRoot: string;
  accountHome: string | undefined;
  systemDirectories: SystemDirectories;
}

/** Why a directory can be no workspace. The search for a checkout ends at the first such. */
export function whyTooWide(path: string, { homeRoot, accountHome, systemDirectories }: Bounds): string | undefined {
  const { exact, beneath } = systemDirectories;
  // probe workspace-not-home: false
  if (isWithin(homeRoot, path)) return "is the home root or above it, and would make all of it writable";
  if (accountHome && isWithin(accountHome, path)) return "is the account's home or above it";
  // probe workspace-not-system: false
  if (exact.includes(path) || isWithinAny(path, beneath)) return "is a system directory";
  return undefined;
}
