import type { Settings } from "../../core/contract/settings.js";

/** The values of the secret-looking variables that a run is given, or that the proxy adds for it. */
export function secretVariables({ env, hostEnv, inject, git }: Settings): string[] {
  const outside = [...inject.map(({ keyEnv }) => keyEnv), ...git.map(({ tokenEnv }) => tokenEnv)];
  const passed = [...env.pass, ...outside].map((name) => [name, hostEnv[name]] as const);
  return [...passed, ...Object.entries(env.set)]
    .filter(([name]) => /(^|_)(API_?KEY|KEY|TOKEN|SECRET|PASSWORD|PASSWD)$/i.test(name))
    .flatMap(([, value]) => value || []);
}
