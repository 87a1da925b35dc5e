import type { CageConfig } from "../contract/config.js";
import type { Settings } from "../contract/settings.js";
import type { Findings, Key } from "./findings.js";

/** Refuses variables that the cage would overwrite, or that would carry a key in. */
export function checkEnvironment(env: CageConfig["env"], settings: Settings, findings: Findings): void {
  const check = (name: string, key: Key): void => {
    const reason = reservation(name, settings);
    if (reason) findings.refuse(key, `names ${name}, ${reason}. Remove it.`);
  };
  env?.pass?.forEach((name, at) => {
    const key = ["env", "pass", at];
    check(name, key);
    if (Object.hasOwn(settings.env.set, name)) {
      findings.warn(key, `has no effect, as env.set has ${name} too. Remove one of them.`);
    } else if (!Object.hasOwn(settings.hostEnv, name)) {
      findings.warn(key, `has no effect here, as ${name} is not set. Export it, or remove the entry.`);
    }
  });
  for (const name of Object.keys(settings.env.set)) check(name, ["env", "set", name]);
}

function reservation(name: string, { network, inject, git, codex }: Settings): string | undefined {
  if (name === "HOME" || name === "TMPDIR") return "which the cage points at a private directory";
  if (name === "RUNCAGE_DENIALS") return "which the cage points at its list of refusals";
  if (network.mode === "allow" && /^(https?|all)_proxy$/i.test(name)) {
    return "which the cage points at its own proxy; that proxy follows the variable as it is set outside";
  }
  if (codex?.apiKeyEnv === name || inject.some(({ keyEnv }) => keyEnv === name)) {
    return "whose key the proxy adds so that it never enters the cage";
  }
  if (git.some(({ tokenEnv }) => tokenEnv === name))
    return "whose token the proxy adds so that it never enters the cage";
  if (git.some(({ gh }) => gh) && /^(GH|GITHUB)_(ENTERPRISE_)?TOKEN$|^GH_CONFIG_DIR$/.test(name))
    return "which would undo git.gh, whose token stays outside";
  if (git.length > 0 && /^GIT_CONFIG_(NO)?SYSTEM$/.test(name)) return "which would undo the git setting";
  if (inject.some(({ baseUrlEnv }) => baseUrlEnv === name)) return "which inject sets to the proxy's address";
  return undefined;
}
