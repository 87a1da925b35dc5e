// How Codex is led to its model, in a turn and under the preset alike.
import type { InjectedApi, RunRequest } from "../../core/contract/run.js";
import type { Settings } from "../../core/contract/settings.js";
import { hostEntry } from "../shared/endpoint.js";
import { currentToken, type Access } from "./access.js";
import { cagedCopy } from "./login.js";
import { codexSettings, type CodexConfig } from "./settings.js";

/** What Codex is given in place of its key or its login. */
export interface Provider {
  config: CodexConfig;
  env: Record<string, string>;
  /** The text of `auth.json`, for a login. */
  authJson: string | undefined;
}

/** The way to the model: through key injection, or as an allowed host where there is no key. */
export function modelRoute(
  settings: Settings,
  access: Access,
): Required<Pick<RunRequest, "injections" | "allowHosts">> {
  const { key, login } = access;
  if (key === undefined) return { injections: [], allowHosts: [hostEntry(new URL(access.baseUrl))] };
  const currentKey = login && ((): Promise<string> => currentToken(settings, login));
  const account = login?.tokens.account_id ?? "";
  const headers: Record<string, string> = /^[\x21-\x7e]+$/.test(account) ? { "chatgpt-account-id": account } : {};
  const injection = { baseUrl: injectedUrl(access), header: "authorization", key, currentKey, headers };
  return { injections: [injection], allowHosts: [] };
}

export function providerFor(settings: Settings, access: Access, api: InjectedApi | undefined): Provider {
  const { apiKeyEnv = "OPENAI_API_KEY", baseUrl, provider } = codexSettings(settings);
  const login = api && access.login;
  const keys: CodexConfig = {
    wire_api: "responses",
    ...provider,
    // By this name Codex knows that it may use OpenAI's extensions to the protocol. With a login it would then
    // route itself, past the proxy.
    name: login ? "runcage" : (provider?.name ?? (baseUrl ? "runcage" : "OpenAI")),
    base_url: api ? api.baseUrl + access.baseUrl.slice(injectedUrl(access).length) : access.baseUrl,
    env_key: api && !login ? apiKeyEnv : undefined,
    requires_openai_auth: login ? true : undefined,
    "http_headers.x-openai-account-routing-override": access.region,
  };
  const config: CodexConfig = {
    // The built-in provider tries WebSockets first, which key injection does not carry.
    model_provider: "runcage",
    ...Object.fromEntries(Object.entries(keys).map(([key, value]) => [`model_providers.runcage.${key}`, value])),
    chatgpt_base_url: login ? api.baseUrl : undefined,
    // A key that is typed in inside the cage is then never written where a command could read it.
    cli_auth_credentials_store: login ? "file" : "ephemeral",
    // Not every server behind a base URL reads zstd.
    "features.enable_request_compression": false,
  };
  return {
    config,
    env: api && !login ? { [apiKeyEnv]: api.placeholder } : {},
    authJson: login && cagedCopy(login, api.placeholder),
  };
}

/** Each is a line of `config.toml`, and also a value for `-c`. */
export function configLines(config: CodexConfig): string[] {
  // These values read the same as JSON and as TOML, but for a raw DEL.
  return Object.entries(config)
    .filter(([, value]) => value !== undefined)
    .map(([key, value]) => `${key} = ${JSON.stringify(value).replaceAll("\x7f", "\\u007f")}`);
}

/** With a login, Codex also asks for the account's settings and requirements, one level above the model. */
function injectedUrl({ baseUrl, login }: Access): string {
  return login ? baseUrl.replace(/(?<=\/backend-api)\/codex$/, "") : baseUrl;
}
