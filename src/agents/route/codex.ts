// The preset's Codex goes the same way as a turn's. It gets its config as arguments, since runs share its HOME.
import { existsSync } from "node:fs";
import { CageError } from "../../core/contract/errors.js";
import type { CommandToPrepare } from "../../core/contract/run.js";
import type { Settings } from "../../core/contract/settings.js";
import { checkAccess, obtainAccess, type Access } from "../codex/access.js";
import { withUsersChoice } from "../codex/choice.js";
import { noLogin } from "../codex/login.js";
import { configLines, modelRoute, providerFor } from "../codex/provider.js";
import { routeAccess } from "../codex/routing.js";
import { codexSettings } from "../codex/settings.js";
import { withVariables } from "../shared/endpoint.js";
import { placeholderFor } from "./kept-logins.js";
import { blocked, type Obstacle, type Route, type RouteRequest, type Shape } from "./route.js";

/** A key that is typed in inside the cage is then never written where a command could read it. */
const STORE_NO_LOGIN = ["-c", 'cli_auth_credentials_store="ephemeral"'];

export async function codexRoute({ settings: base, request, args, starts }: RouteRequest): Promise<Route> {
  const given = withVariables(base, request.env);
  let settings: Settings | undefined;
  let access: Access;
  try {
    settings = await withUsersChoice(given, args);
    // Without its arguments, a Codex that a shell starts would send a login's placeholder to chatgpt.com.
    if (starts && !args && codexSettings(settings).authFile) return blocked(undefined);
    access = starts ? await obtainAccess(settings) : checkAccess(settings);
  } catch (error) {
    if (!(error instanceof CageError)) throw error;
    const isOfKey = settings !== undefined && !codexSettings(settings).authFile;
    if (isOfKey && args) throw error;
    return blocked(obstacleOf(error, settings), STORE_NO_LOGIN);
  }
  if (starts) access = await routeAccess(settings, access, request.signal);
  const { unusedLogin } = codexSettings(settings);
  const chosen = settings;
  return {
    ...modelRoute(settings, access),
    warnings: unusedLogin && args ? [{ code: "NO_LOGIN", message: noLogin(unusedLogin) }] : access.warnings,
    shape: (command) => shapeFor(chosen, access, command),
  };
}

function shapeFor(settings: Settings, access: Access, { apis, directories }: CommandToPrepare): Shape {
  let [api] = apis;
  if (api && access.login && settings.traits.usersWorkspace) {
    api = { ...api, placeholder: placeholderFor(settings.stateDir, directories.home) };
    api.adopt(api.placeholder);
  }
  const { config, env, authJson } = providerFor(settings, withoutAccountId(access), api);
  // For the programs besides Codex that take OpenAI's two variables.
  if (env.CODEX_API_KEY) env.OPENAI_API_KEY = env.CODEX_API_KEY;
  if (!api || env.OPENAI_API_KEY) env.OPENAI_BASE_URL = api?.baseUrl ?? access.baseUrl;
  const args = configLines(config).flatMap((line) => ["-c", line]);
  return { args, env, files: authJson ? { ".codex/auth.json": authJson } : {} };
}

/**
 * On a terminal, a Codex that knows its account asks for the workspace's server, and stops unless that is HTTPS, which
 * the proxy is not. The supervisor has asked already, and the proxy names the account in each request.
 */
function withoutAccountId(access: Access): Access {
  const { login } = access;
  return login ? { ...access, login: { ...login, tokens: { ...login.tokens, account_id: undefined } } } : access;
}

function obstacleOf({ code, message }: CageError, settings: Settings | undefined): Obstacle {
  const authFile = settings && codexSettings(settings).authFile;
  if (!authFile) return { kind: "provider", message };
  if (code === "AGENT_FAILED") return { kind: "expired", message };
  return { kind: existsSync(authFile) ? "damaged" : "missing", message };
}
