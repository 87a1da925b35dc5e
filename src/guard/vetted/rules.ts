import type { KnownHole } from "../../core/policy/holes.js";
import { isStartupRule } from "../../core/policy/rules.js";

/** Under any rule but those of `protectStartup`, such as the user's own `protect`, nothing is vetted. */
export function isVettedHole({ kind, rule }: KnownHole): boolean {
  // probe protect-setting-is-not-vetted: true
  const isByDefault = isStartupRule(rule);
  return isByDefault && kind === "protected";
}
