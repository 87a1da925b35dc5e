import { writeFileSync } from "node:fs";
import { encodeName, fsPath } from "../../core/base/names.js";
import { formatGitConfig } from "../../core/git/config-file.js";
import { SYSTEM_FILE } from "../../core/policy/git/user-config.js";

/**
 * A service's account seldom has an identity, and git commits nothing without one. This one has the lowest rank of all
 * settings, so any other wins. Returns the variable that leads git to it.
 */
export function offerIdentity(sealed: string, env: Record<string, string>): Record<string, string> {
  const file = `${sealed}/git-identity`;
  const entries = [
    { key: "user.name", value: "runcage" },
    // git takes this variable only where no setting names an address.
    { key: "user.email", value: env.EMAIL || "job@runcage.invalid" },
    { key: "include.path", value: env.GIT_CONFIG_SYSTEM || SYSTEM_FILE },
  ];
  writeFileSync(fsPath(file), encodeName(formatGitConfig(entries)));
  return { GIT_CONFIG_SYSTEM: file };
}
