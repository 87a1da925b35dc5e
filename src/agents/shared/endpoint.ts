import { CageError } from "../../core/contract/errors.js";
import type { Settings } from "../../core/contract/settings.js";
import { isCredentialName } from "../../core/secrets/patterns.js";

/** Refuses what cannot be an API's URL. The message leaves the value out, as it may hold a password. */
export function parseApiUrl(text: string, setting: string): URL {
  const url = URL.canParse(text) ? new URL(text) : undefined;
  if (url && /^https?:$/.test(url.protocol) && !url.username && !url.password && !url.search && !url.hash) return url;
  throw new CageError(
    "CONFIG_INVALID",
    `${setting} is not an http or https URL without user, query and fragment. Write it like https://api.example.com/v1.`,
  );
}

/** The `network.allow` entry that reaches this URL and nothing else. */
export function hostEntry(url: URL): string {
  return `${url.hostname}:${url.port || (url.protocol === "https:" ? 443 : 80)}`;
}

/** A key as it goes into a header: files and secret stores often add a newline. */
export function cleanKey(value: string | undefined, variable: string): string | undefined {
  const key = value?.trim();
  if (!key) return undefined;
  if (/^[\x20-\x7e]+$/.test(key)) return key;
  const message = `${variable} holds characters that no API key has. Set it to the key alone.`;
  throw new CageError("CONFIG_INVALID", message, { reason: "auth" });
}

/** A request's variables count as the config's do: they are checked and redacted, and an agent's key among them stays outside. */
export function withVariables(settings: Settings, env: Record<string, string> | undefined): Settings {
  return { ...settings, env: { ...settings.env, set: { ...settings.env.set, ...env } } };
}

/** The values of the secret-looking variables that a run is given, or that the proxy adds for it. */
export function secretVariables({ env, hostEnv, inject, git }: Settings): string[] {
  const outside = [...inject.map(({ keyEnv }) => keyEnv), ...git.flatMap(({ tokenEnv }) => tokenEnv ?? [])];
  const passed = [...env.pass, ...outside].map((name) => [name, hostEnv[name]] as const);
  return [...passed, ...Object.entries(env.set)]
    .filter(([name]) => isCredentialName(name.toUpperCase(), "likely"))
    .flatMap(([, value]) => value || []);
}
