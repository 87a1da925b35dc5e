import { parseArguments } from "../agents/shared/arguments.js";
import type { CageConfig } from "../core/contract/config.js";
import { refusal } from "./caged.js";

export const JOB_VARIABLE = "RUNCAGE_CODEX_SDK";

/** What the launcher is told in that variable. */
export interface CodexJob {
  config: CageConfig;
  configFile: string | undefined;
  cwd: string;
  env: Record<string, string>;
  binary: string;
}

interface Invocation {
  /** For the caged Codex. */
  args: string[];
  directory: string;
  baseUrl?: string;
  schemaFiles: string[];
  images: string[];
}

const SWITCHES = ["exec", "--experimental-json", "--json", "--skip-git-repo-check"];
const PASSED = ["--model", "--thread-source", "--cyber-access-program", "--output-schema", "--image", "resume"];
const OWN_SANDBOX = "Codex's own sandbox cannot start in the cage. Put its rules into the config";
const REFUSED_KEYS: [RegExp, string][] = [
  [/^sandbox_workspace_write\.network_access$/, "networkAccessEnabled has no effect. Set network in the config"],
  [/^(sandbox_mode|sandbox_workspace_write|default_permissions|permissions)(\.|$)/, OWN_SANDBOX],
  [/^model_providers?(\.|$)/, "the cage sets the provider, to keep the key outside. Use baseUrl and apiKey"],
];

/** Reads what the SDK passes to `codex`. What a later SDK adds is refused until it is listed here. */
export function readInvocation(given: string[]): Invocation {
  const found: Invocation = { args: [], directory: ".", schemaFiles: [], images: [] };
  const overrides: string[] = [];
  for (const { name, value = "", words } of parseArguments(given, (word) => !SWITCHES.includes(word))) {
    if (name === "--output-schema") found.schemaFiles.push(value);
    if (name === "--image") found.images.push(value);

    if (SWITCHES.includes(name) || PASSED.includes(name)) found.args.push(...words);
    else if (name === "--cd") found.directory = value;
    else if (name !== "--config") checkFlag(name, value);
    else if (value.startsWith('openai_base_url="')) found.baseUrl = JSON.parse(value.replace(/^\w+=/, "")) as string;
    else overrides.push(name, checkedOverride(value));
  }
  // Overrides that follow `exec` would replace those before it, which are the cage's own.
  return { ...found, args: [...overrides, ...found.args] };
}

// probe sdk-arguments-listed: undefined
function checkFlag(flag: string, value: string): void {
  if (flag === "--sandbox" && value === "danger-full-access") return;
  if (flag === "--sandbox") throw refusal(`sandboxMode ${value}`, OWN_SANDBOX);
  if (flag === "--add-dir")
    throw refusal("additionalDirectories", "it opens nothing. List them in addDirs or writeAllowlist");
  throw refusal(`The argument ${flag}`, "this runcage does not know it. Remove its option, or upgrade runcage");
}

function checkedOverride(override: string): string {
  const [key = "", value] = override.split("=", 2).map((part) => part.trim().replaceAll('"', ""));
  const why = REFUSED_KEYS.find(([pattern]) => pattern.test(key))?.[1];
  if (why) throw refusal(`Codex's ${key}`, why);
  if (key === "approval_policy" && value !== "never") throw refusal("approvalPolicy", "nobody can be asked. Remove it");
  return override;
}
