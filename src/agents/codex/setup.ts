// How Codex is set up for a turn: its way to the model, its home and its arguments.
import { symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { CodexEvent } from "../../core/contract/codex.js";
import type { InjectedApi, RunDirectories, RunRequest } from "../../core/contract/run.js";
import { takeOption } from "../shared/arguments.js";
import { hostEntry } from "../shared/endpoint.js";
import { readPreset } from "../shared/preset-data.js";
import type { Turn } from "../turn/agent.js";
import type { Access } from "./access.js";
import { cagedCopy } from "./login.js";
import { codexSettings } from "./settings.js";

/** Entries of Codex's `config.toml`, by dotted key. An undefined one is left out. */
type CodexConfig = Record<string, string | number | boolean | string[] | undefined>;

export interface CodexSetup {
  turn: Turn<CodexEvent>;
  access: Access;
  model: string | undefined;
  /** For `text`: the catalog without tools. */
  catalog: string | undefined;
  extraArgs: string[];
}

export const CODEX_HOME = "codex";

/** What a turn needs besides the preset's adjustments, which every caged Codex gets. */
const UNATTENDED: CodexConfig = {
  // Nobody is there to ask.
  approval_policy: "never",
  // It calls another host than the model's.
  "feedback.enabled": false,
  // A failing server is not tried until the timeout.
  "model_providers.runcage.request_max_retries": 2,
  "model_providers.runcage.stream_max_retries": 4,
  // Not every server behind codex.baseUrl reads zstd.
  "features.enable_request_compression": false,
  // They would be unpacked into the fresh home at every start.
  "skills.bundled.enabled": false,
  cli_auth_credentials_store: "file",
  // The built-in provider tries WebSockets first, which key injection does not carry.
  model_provider: "runcage",
  "model_providers.runcage.wire_api": "responses",
};

// No one switch turns tools off. These do, together with a catalog in which the model has none.
const WITHOUT_TOOLS: CodexConfig = {
  web_search: "disabled",
  project_doc_max_bytes: 0,
  project_root_markers: [],
  "agents.enabled": false,
  "skills.include_instructions": false,
  "tools.experimental_request_user_input.enabled": false,
  "tools.update_plan.enabled": false,
  "features.shell_tool": false,
  "features.view_image": false,
  "features.goals": false,
  "features.hooks": false,
  "features.image_generation": false,
  "features.sleep_tool": false,
  "features.tool_suggest": false,
  "features.model_catalog_lookup": false,
};

/** The way to the model: through key injection, or as an allowed host where there is no key. */
export function modelRoute(access: Access): Pick<RunRequest, "injections" | "allowHosts"> {
  if (access.key === undefined) return { allowHosts: [hostEntry(new URL(access.baseUrl))] };
  return { injections: [{ baseUrl: injectedUrl(access), header: "authorization", key: access.key }] };
}

/** Fills a fresh CODEX_HOME, and returns Codex's variables. It must be writable, so its files are links to sealed ones. */
export function fillHome(
  { turn, access, model, catalog }: CodexSetup,
  { root, sealed, workspace }: RunDirectories,
  api: InjectedApi | undefined,
): Record<string, string> {
  const { settings, session } = turn;
  const home = join(root, CODEX_HOME);
  const seal = (name: string, content: string): string => {
    writeFileSync(join(sealed, name), content, { mode: 0o400 });
    symlinkSync(join(sealed, name), join(home, name));
    return join(sealed, name);
  };
  const { apiKeyEnv = "OPENAI_API_KEY", baseUrl } = codexSettings(settings);
  if (api && access.login) seal("auth.json", cagedCopy(access.login, api.placeholder));
  const config: CodexConfig = {
    ...UNATTENDED,
    model,
    model_catalog_json: catalog && seal("models.json", catalog),
    developer_instructions: turn.systemPrompt ?? announceAttachments(turn),
    // By this name Codex knows that it may use OpenAI's extensions to the protocol. With a login it would then
    // route itself, past the proxy.
    "model_providers.runcage.name": baseUrl || access.login ? "runcage" : "OpenAI",
    // An earlier turn may have written the workspace's config, hooks and servers.
    [`projects.${JSON.stringify(workspace)}.trust_level`]: session && "untrusted",
    ...providerConfig(access, api, apiKeyEnv),
    ...(settings.traits.runsTools ? {} : WITHOUT_TOOLS),
  };
  seal("config.toml", configToml(config));
  // Without the workspace's config it would skip its instructions too. Those are only text, and it reads them caged.
  if (session) symlinkSync(join(workspace, "AGENTS.md"), join(home, "AGENTS.md"));
  return { CODEX_HOME: home, ...(api && !access.login ? { [apiKeyEnv]: api.placeholder } : {}) };
}

/**
 * Codex's own sandbox cannot nest under Landlock, and a run with it exits 0 with no tool run. Its mode follows from the
 * cage's profile alone, and these arguments go nowhere but into that cage.
 */
export function execArgs({ turn, extraArgs }: CodexSetup, lastMessageFile: string): string[] {
  const { settings, session } = turn;
  // probe codex-sandbox-by-profile: "danger-full-access"
  const sandbox = settings.traits.runsTools ? "danger-full-access" : "read-only";
  const flags = new Set(["--json", "--skip-git-repo-check", "--ephemeral", ...extraArgs]);
  if (session) flags.delete("--ephemeral");
  const resume = session?.previous ? ["resume", session.previous.sessionId] : [];
  return ["exec", ...flags, "--sandbox", sandbox, "-o", lastMessageFile, ...resume, "-"];
}

function configToml(config: CodexConfig): string {
  // Each `-c KEY=VALUE` of the preset is a line of TOML.
  const presetArgs = readPreset("codex").adjustments.flatMap(({ args = [] }) => args);
  // These values read the same as JSON and as TOML, but for a raw DEL.
  const lines = Object.entries(config)
    .filter(([, value]) => value !== undefined)
    .map(([key, value]) => `${key} = ${JSON.stringify(value).replaceAll("\x7f", "\\u007f")}`);
  return `${[...lines, ...takeOption(presetArgs, ["-c"]).values].join("\n")}\n`;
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

/** A session keeps its first turn's instructions, so a conversation names its attachments in the prompt instead. */
function announceAttachments({ attachments, session }: Turn<CodexEvent>): string | undefined {
  if (session || attachments.length === 0) return undefined;
  const names = attachments.map(({ name }) => name);
  return `The user attached these files, which are in the working directory: ${JSON.stringify(names)}`;
}
