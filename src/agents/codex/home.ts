import { symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { InjectedApi, RunDirectories, RunRequest } from "../../core/contract/run.js";
import type { Settings } from "../../core/contract/settings.js";
import { hostEntry } from "../shared/endpoint.js";
import type { Access } from "./access.js";
import { codexSettings, configToml, type CodexConfig, type CodexSession } from "./config.js";
import { cagedCopy } from "./login.js";

export const CODEX_HOME = "codex";

export interface HomeContent {
  access: Access;
  model: string | undefined;
  /** For `text`: the catalog without tools. */
  catalog: string | undefined;
  attached: string[];
  session?: CodexSession;
}

/** The way to the model: through key injection, or as an allowed host where there is no key. */
export function modelRoute(access: Access): Pick<RunRequest, "injections" | "allowHosts"> {
  if (access.key === undefined) return { allowHosts: [hostEntry(new URL(access.baseUrl))] };
  return { injections: [{ baseUrl: injectedUrl(access), header: "authorization", key: access.key }] };
}

/** Fills a fresh CODEX_HOME, and returns Codex's variables. It must be writable, so its files are links to sealed ones. */
export function furnishHome(
  settings: Settings,
  { root, sealed, workspace }: RunDirectories,
  api: InjectedApi | undefined,
  { access, model, catalog, attached, session }: HomeContent,
): Record<string, string> {
  const home = join(root, CODEX_HOME);
  const seal = (name: string, content: string): string => {
    writeFileSync(join(sealed, name), content, { mode: 0o400 });
    symlinkSync(join(sealed, name), join(home, name));
    return join(sealed, name);
  };
  const { apiKeyEnv = "OPENAI_API_KEY", baseUrl } = codexSettings(settings);
  if (api && access.login) seal("auth.json", cagedCopy(access.login, api.placeholder));
  const config: CodexConfig = {
    model,
    model_catalog_json: catalog && seal("models.json", catalog),
    developer_instructions: attached.length > 0 ? announce(attached) : undefined,
    // By this name Codex knows that it may use OpenAI's extensions to the protocol. With a login it would then
    // route itself, past the proxy.
    "model_providers.runcage.name": baseUrl || access.login ? "runcage" : "OpenAI",
    // An earlier turn may have written the workspace's config, hooks and servers.
    [`projects.${JSON.stringify(workspace)}.trust_level`]: session && "untrusted",
    ...providerConfig(access, api, apiKeyEnv),
  };
  seal("config.toml", configToml(settings.profile, config));
  return { CODEX_HOME: home, ...(api && !access.login ? { [apiKeyEnv]: api.placeholder } : {}) };
}

function providerConfig(access: Access, api: InjectedApi | undefined, keyVariable: string): CodexConfig {
  if (!api) return { "model_providers.runcage.base_url": access.baseUrl };
  const base = { "model_providers.runcage.base_url": api.baseUrl + access.baseUrl.slice(injectedUrl(access).length) };
  if (!access.login) return { ...base, "model_providers.runcage.env_key": keyVariable };
  return {
    ...base,
    "model_providers.runcage.requires_openai_auth": true,
    "model_providers.runcage.http_headers.x-openai-account-routing-override": access.region,
    chatgpt_base_url: api.baseUrl,
  };
}

/** With a login, Codex also asks for the account's settings and requirements, one level above the model. */
function injectedUrl({ baseUrl, login }: Access): string {
  return login ? baseUrl.replace(/(?<=\/backend-api)\/codex$/, "") : baseUrl;
}

function announce(names: string[]): string {
  return `The user attached these files, which are in the working directory: ${JSON.stringify(names)}`;
}
