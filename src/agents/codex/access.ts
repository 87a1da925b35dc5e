import { CageError, type Warning } from "../../core/contract/errors.js";
import type { Settings } from "../../core/contract/settings.js";
import { cleanKey, parseApiUrl } from "../shared/endpoint.js";
import { likelyExpiry, loginFailure, readLogin, statedExpiry, type Login } from "./login.js";
import { codexSettings } from "./settings.js";

/** How a run reaches its model. A server of the user's own may need no key. */
export interface Access {
  baseUrl: string;
  /** An API key or an access token. Only the proxy sees it. */
  key?: string;
  login?: Login;
  /** Where the login's workspace keeps its data, if it says. */
  region?: string | undefined;
  warnings: Warning[];
}

const API_URL = "https://api.openai.com/v1";
export const CHATGPT_URL = "https://chatgpt.com/backend-api/codex";
/** The token should outlast the run, with its wait in the queue. */
const SPARE_MS = 30 * 60_000;
/** A token this young is as good as any that a refresh could get. */
const FRESH_MS = 60_000;

/** The key or login as it is now. Throws if no run could succeed with it. */
export function checkAccess(settings: Settings): Access {
  const { authFile, authWritable, baseUrl } = codexSettings(settings);
  const found = authFile ? readLogin(authFile) : keyFromEnvironment(settings);
  const url = baseUrl && parseApiUrl(baseUrl, "codex.baseUrl").href.replace(/\/$/, "");
  if (typeof found !== "object") return { baseUrl: url ?? API_URL, key: found, warnings: [] };
  if (!authWritable && hasExpired(found)) {
    throw loginFailure(
      `The login in ${authFile} has expired. Set codex.authWritable to let runcage refresh it, or run \`codex login\` again.`,
    );
  }
  return { baseUrl: url ?? CHATGPT_URL, key: found.tokens.access_token, login: found, warnings: [] };
}

/** Access for a run of up to `timeout` ms. Without `authWritable` nothing is refreshed: the new token would be lost. */
export async function obtainAccess(settings: Settings, timeout = 0): Promise<Access> {
  const access = checkAccess(settings);
  const { login } = access;
  if (!login || likelyExpiry(login) > Date.now() + timeout + SPARE_MS) return access;
  if (!codexSettings(settings).authWritable) return expiring(access, "Set codex.authWritable, or log in again.");
  if (Date.now() - Date.parse(login.last_refresh ?? "") < FRESH_MS && !hasExpired(login)) return access;
  try {
    return await renewAccess(settings, access);
  } catch (error) {
    if (hasExpired(login) || !(error instanceof CageError)) throw error;
    return expiring(access, error.message);
  }
}

export function canRenew(settings: Settings, access: Access): boolean {
  // probe refresh-needs-consent: false
  if (!codexSettings(settings).authWritable) return false;
  return access.login !== undefined;
}

export async function renewAccess(settings: Settings, access: Access): Promise<Access> {
  const { authFile } = codexSettings(settings);
  if (!authFile || !access.login) return access;
  const { refreshLogin } = await import("./refresh.js");
  const login = await refreshLogin(settings, authFile, access.login);
  return { ...access, key: login.tokens.access_token, login, warnings: [] };
}

export function credentialsOf({ key, login }: Access): string[] {
  return [key, login?.tokens.refresh_token, login?.tokens.id_token].flatMap((value) => value || []);
}

function keyFromEnvironment(settings: Settings): string | undefined {
  const { apiKeyEnv, baseUrl } = codexSettings(settings);
  // OpenAI's key goes to another server only when the config says so.
  if (apiKeyEnv === undefined && baseUrl !== undefined) return undefined;
  const variable = apiKeyEnv ?? "OPENAI_API_KEY";
  const key = cleanKey(settings.env.set[variable] ?? settings.hostEnv[variable], variable);
  if (key) return key;
  const message = `Codex has no key, as ${variable} is not set. Set it, name another variable in codex.apiKeyEnv, or name a login in codex.authFile.`;
  throw new CageError("CONFIG_INVALID", message, { reason: "auth" });
}

function hasExpired(login: Login): boolean {
  return (statedExpiry(login) ?? Infinity) <= Date.now();
}

function expiring(access: Access, remedy: string): Access {
  const message = `The ChatGPT login may expire during this run, and was not refreshed. ${remedy}`;
  return { ...access, warnings: [{ code: "LOGIN_EXPIRING", message }] };
}
