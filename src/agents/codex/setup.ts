// How Codex is set up for a turn: its home and its arguments.
import { symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { CodexEvent } from "../../core/contract/codex.js";
import type { InjectedApi, RunDirectories } from "../../core/contract/run.js";
import { takeOption } from "../shared/arguments.js";
import { readPreset } from "../shared/preset-data.js";
import type { Turn } from "../turn/agent.js";
import type { Access } from "./access.js";
import { configLines, providerFor } from "./provider.js";
import type { CodexConfig } from "./settings.js";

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
  // They would be unpacked into the fresh home at every start.
  "skills.bundled.enabled": false,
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
  const provider = providerFor(settings, access, api);
  if (provider.authJson) seal("auth.json", provider.authJson);
  const config: CodexConfig = {
    ...UNATTENDED,
    model,
    model_catalog_json: catalog && seal("models.json", catalog),
    developer_instructions: turn.systemPrompt ?? announceAttachments(turn),
    // An earlier turn may have written the workspace's config, hooks and servers.
    [`projects.${JSON.stringify(workspace)}.trust_level`]: session && "untrusted",
    ...provider.config,
    ...(settings.traits.runsTools ? {} : WITHOUT_TOOLS),
  };
  seal("config.toml", configToml(config));
  // Without the workspace's config it would skip its instructions too. Those are only text, and it reads them caged.
  if (session) symlinkSync(join(workspace, "AGENTS.md"), join(home, "AGENTS.md"));
  return { CODEX_HOME: home, ...provider.env };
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
  return `${[...configLines(config), ...takeOption(presetArgs, ["-c"]).values].join("\n")}\n`;
}

/** A session keeps its first turn's instructions, so a conversation names its attachments in the prompt instead. */
function announceAttachments({ attachments, session }: Turn<CodexEvent>): string | undefined {
  if (session || attachments.length === 0) return undefined;
  const names = attachments.map(({ name }) => name);
  return `The user attached these files, which are in the working directory: ${JSON.stringify(names)}`;
}
