import { existsSync } from "node:fs";
import { CageError, type Warning } from "../../core/contract/errors.js";
import type { Settings } from "../../core/contract/settings.js";
import { cleanKey, parseApiUrl } from "../shared/endpoint.js";
import { readSettled } from "../shared/users-files.js";
import { accountOf, likelyExpiry, loginFailure, readLogin, statedExpiry, type Login } from "./login.js";
import { codexSettings, keyVariableOf, variableOf } from "./settings.js";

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
export function checkAccess(settings: Settings, stored?: Login | string): Access {
  const { authFile, authWritable, baseUrl } = codexSettings(settings);
  const found = authFile ? (stored ?? readLogin(authFile)) : keyFromEnvironment(settings);
  const url = baseUrl && parseApiUrl(baseUrl, "codex.baseUrl").href.replace(/\/$/, "");
  if (typeof found !== "object") return { baseUrl: url ?? API_URL, key: found, warnings: [] };
  if (!authWritable && hasExpired(found)) {
    throw loginFailure(
      `The login in ${authFile} has expired. Start Codex once outside the cage (\`command codex\`), which renews it, or let runcage do that with codex.authFile and codex.authWritable.`,
    );
  }
  return { baseUrl: url ?? CHATGPT_URL, key: found.tokens.access_token, login: found, warnings: [] };
}

/** Access for a run of up to `timeout` ms. Without `authWritable` nothing is refreshed: the new token would be lost. */
export async function obtainAccess(settings: Settings, timeout = 0): Promise<Access> {
  const access = await readAccess(settings);
  const { login } = access;
  if (!login || likelyExpiry(login) > Date.now() + timeout + SPARE_MS) return access;
  if (!codexSettings(settings).authWritable)
    return expiring(
      access,
      "Codex renews it when it runs outside the cage, and so does runcage with codex.authWritable.",
    );
  if (Date.now() - Date.parse(login.last_refresh ?? "") < FRESH_MS && !hasExpired(login)) return access;
  try {
    return await renewAccess(settings, access);
  } catch (error) {
    if (hasExpired(login) || !(error instanceof CageError)) throw error;
    return expiring(access, error.message);
  }
}

/** The access token as it is now: Codex outside, or another run, may have renewed the login since this run began. */
export async function currentToken(settings: Settings, atStart: Login): Promise<string> {
  const access = await readAccess(settings);
  const isDue = access.login !== undefined && hasExpired(access.login) && canRenew(settings, access);
  const { login } = isDue ? await renewAccess(settings, access) : access;
  if (login && accountOf(login.tokens.id_token) === accountOf(atStart.tokens.id_token))
    return login.tokens.access_token;
  throw loginFailure("Codex has been logged in to another account since this run began. Start the run again.");
}

/** As `checkAccess`, with patience for a login that is being rewritten. */
export async function readAccess(settings: Settings): Promise<Access> {
  const { authFile } = codexSettings(settings);
  if (!authFile || !existsSync(authFile)) return checkAccess(settings);
  return checkAccess(settings, await readSettled(() => readLogin(authFile)));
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
  const variable = apiKeyEnv ?? keyVariableOf(settings) ?? "OPENAI_API_KEY";
  const key = cleanKey(variableOf(settings, variable), variable);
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
