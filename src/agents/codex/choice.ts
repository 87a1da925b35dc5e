// Which server, and which key or login, the user's own Codex would take. A preset and a conversation both ask here.
import { existsSync } from "node:fs";
import { CageError } from "../../core/contract/errors.js";
import type { Settings } from "../../core/contract/settings.js";
import { isLoopback } from "../../core/net/addresses.js";
import { judgeSetting } from "../../core/secrets/settings.js";
import { isTable, tableAt, type Table } from "../../features/inherit/formats/table.js";
import { providerSettings } from "../restrictions/codex.js";
import { parseApiUrl } from "../shared/endpoint.js";
import { codexDirectory, followsUsersSettings } from "../shared/users-files.js";
import { codexSettings, keyVariableOf, variableOf, type CodexChoice, type CodexConfig } from "./settings.js";

type Choice = Partial<CodexChoice>;

const LOCAL_SERVERS = new Map([
  ["ollama", "http://127.0.0.1:11434/v1"],
  ["lmstudio", "http://127.0.0.1:1234/v1"],
]);
/** A provider's keys that say where its server is and how to log in there. runcage sets its own in their place. */
const ACCESS_KEYS =
  /^(base_url|env_key\w*|experimental_bearer_token|requires_openai_auth|env_http_headers|\w*websocket\w*)$/;
/** Holds a token that stands in the config itself. */
const TOKEN_VARIABLE = "RUNCAGE_MODEL_KEY";

/** The settings, with a `codex` section that names the way to the model. One that does so already stays as it is. */
export async function withUsersChoice(settings: Settings, args: string[] = []): Promise<Settings> {
  const codex = codexSettings(settings);
  if (codex.baseUrl ?? codex.apiKeyEnv ?? codex.authFile) return settings;
  const chosen = (choice: Choice, variables = {}): Settings => ({
    ...settings,
    hostEnv: { ...settings.hostEnv, ...variables },
    codex: { ...codex, ...choice },
  });
  const injected = settings.inject.find(({ baseUrlEnv }) => baseUrlEnv === "OPENAI_BASE_URL");
  if (injected) return chosen({ baseUrl: injected.baseUrl, apiKeyEnv: injected.keyEnv });

  const apiKeyEnv = keyVariableOf(settings);
  const config = await providerSettings(settings, args, followsUsersSettings(settings, apiKeyEnv !== undefined));
  const forOpenAi: Choice = apiKeyEnv ? { apiKeyEnv } : { authFile: `${codexDirectory(settings)}/auth.json` };
  const id = textOf(config.model_provider) ?? "openai";
  // probe codex-provider-carried: true
  if (id === "openai") return chosen(openAiChoice(settings, config, forOpenAi));
  if (LOCAL_SERVERS.has(id)) return chosen({ baseUrl: LOCAL_SERVERS.get(id) });

  const table = tableAt(config, "model_providers", id);
  const token = textOf(table.experimental_bearer_token);
  const ownKey = textOf(table.env_key) ?? (token && TOKEN_VARIABLE);
  const access = ownKey ? { apiKeyEnv: ownKey } : table.requires_openai_auth === true ? forOpenAi : {};
  const choice = { ...access, baseUrl: serverOf(id, table), provider: carriedKeys(settings, id, table) };
  return chosen(choice, token ? { [TOKEN_VARIABLE]: token } : {});
}

function openAiChoice(settings: Settings, config: Table, access: Choice): Choice {
  const variable = variableOf(settings, "OPENAI_BASE_URL");
  const written = variable || textOf(config.openai_base_url);
  if (!written) return access;
  const url = parseApiUrl(written, variable ? "OPENAI_BASE_URL" : "Codex's openai_base_url");
  if (!access.authFile) return { ...access, baseUrl: url.href };
  // The variable may be meant for other programs, and lead to a stranger.
  const isTrusted = !variable || isLoopback(url.hostname) || /^localhost$|(^|\.)chatgpt\.com$/.test(url.hostname);
  // probe codex-login-not-for-strangers: existsSync(access.authFile)
  const usesLogin = isTrusted && existsSync(access.authFile);
  return usesLogin
    ? { ...access, baseUrl: url.href }
    : { baseUrl: url.href, unusedLogin: isTrusted ? access.authFile : undefined };
}

function serverOf(id: string, table: Table): string | undefined {
  if (id.startsWith("amazon-bedrock") || table.aws) throw refusal(id, "signs its requests with your AWS credentials");
  if (table.auth) throw refusal(id, "gets its token from a command");
  const written = textOf(table.base_url);
  if (written) return parseApiUrl(written, `The base_url of Codex's provider ${id}`).href;
  if (table.requires_openai_auth === true) return undefined;
  throw refusal(id, "has no base_url in Codex's config");
}

/** The provider's other keys, such as its headers and its query, by dotted name. */
function carriedKeys(settings: Settings, id: string, table: Table): CodexConfig {
  const fromVariables = Object.entries(tableAt(table, "env_http_headers")).flatMap(([header, name]) => {
    const value = variableOf(settings, String(name));
    return value ? [[header, value]] : [];
  });
  const headers: Table = { ...tableAt(table, "http_headers"), ...Object.fromEntries(fromVariables) };
  const carried: CodexConfig = {};
  for (const [key, value] of Object.entries({ ...table, http_headers: headers })) {
    if (ACCESS_KEYS.test(key)) continue;
    const entries = isTable(value) ? Object.entries(value) : [[undefined, value] as const];
    for (const [inner, each] of entries) {
      const name = inner === undefined ? key : `${key}.${inner}`;
      const verdict = typeof each === "string" ? judgeSetting(inner ?? key, each).kind : "ordinary";
      // probe codex-provider-without-credentials: false
      if (verdict !== "ordinary") throw refusal(id, `has a credential in ${name}`);
      if (!/^[\w-]+$/.test(inner ?? key) || typeof each === "object") throw refusal(id, `has the unknown key ${name}`);
      carried[name] = each as string | number | boolean;
    }
  }
  return carried;
}

function refusal(id: string, cause: string): CageError {
  const message = `Codex's model_provider ${JSON.stringify(id)} ${cause}, so runcage cannot reach it with the credentials outside. Give the provider a base_url and an env_key, or choose another with -c model_provider=NAME.`;
  return new CageError("CONFIG_INVALID", message);
}

function textOf(value: unknown): string | undefined {
  return typeof value === "string" && value !== "" ? value : undefined;
}
