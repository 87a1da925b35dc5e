import type { CodexSettings, ProfileName, Settings } from "../../core/contract/settings.js";

/** Entries of Codex's `config.toml`, by dotted key. An undefined one is left out. */
export type CodexConfig = Record<string, string | number | boolean | string[] | undefined>;

/** Makes a run one turn of a session that Codex writes down. */
export interface CodexSession {
  /** Undefined in the first turn. */
  id: string | undefined;
  model: string | undefined;
}

const ALWAYS: CodexConfig = {
  // Nobody is there to ask.
  approval_policy: "never",
  // These call other hosts than the model's.
  check_for_update_on_startup: false,
  "analytics.enabled": false,
  "feedback.enabled": false,
  "features.plugins": false,
  "features.apps": false,
  "features.remote_plugin": false,
  // Else a refused connection is tried until the timeout.
  "features.unbounded_connection_retries": false,
  "model_providers.runcage.request_max_retries": 2,
  "model_providers.runcage.stream_max_retries": 4,
  // Not every server behind codex.baseUrl reads zstd.
  "features.enable_request_compression": false,
  // Debian's login shell drops apply_patch from PATH.
  allow_login_shell: false,
  "features.shell_snapshot": false,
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

export function codexSettings(settings: Settings): CodexSettings {
  return settings.codex ?? { binary: "codex", extraArgs: [], authWritable: false };
}

export function configToml(profile: ProfileName, more: CodexConfig): string {
  const entries = Object.entries({ ...ALWAYS, ...more, ...(profile === "text" ? WITHOUT_TOOLS : {}) });
  // These values read the same as JSON and as TOML, but for a raw DEL.
  return entries
    .filter(([, value]) => value !== undefined)
    .map(([key, value]) => `${key} = ${JSON.stringify(value).replaceAll("\x7f", "\\u007f")}\n`)
    .join("");
}

/**
 * Codex's own sandbox cannot nest under Landlock, and a run with it exits 0 with no tool run. Its mode follows from the
 * cage's profile alone, and these arguments go nowhere but into that cage.
 */
export function execArgs(profile: ProfileName, lastMessage: string, extra: string[], session?: CodexSession): string[] {
  // probe codex-sandbox-by-profile: "danger-full-access"
  const sandbox = profile === "text" ? "read-only" : "danger-full-access";
  const flags = ["--json", "--skip-git-repo-check", "--ephemeral", ...extra];
  const wanted = session ? flags.filter((flag) => flag !== "--ephemeral") : flags;
  const resume = session?.id === undefined ? [] : ["resume", session.id];
  return ["exec", ...new Set(wanted), "--sandbox", sandbox, "-o", lastMessage, ...resume, "-"];
}
