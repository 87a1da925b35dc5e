// The config's `codex` section: its defaults, and what it may not ask for.
import type { Problem } from "../../core/contract/errors.js";
import type { CodexSettings, Settings } from "../../core/contract/settings.js";
import { parseArguments, type Argument } from "../shared/arguments.js";

/** Entries of Codex's `config.toml`, by dotted key. An undefined one is left out. */
export type CodexConfig = Record<string, string | number | boolean | string[] | undefined>;

/** The `codex` section, with what the user's own set-up of Codex may add. */
export interface CodexChoice extends CodexSettings {
  /** The keys of the user's `model_provider`, besides its server and its key. */
  provider?: CodexConfig;
  /** The login that a server without a key would have been sent, had there been one. */
  unusedLogin?: string | undefined;
}

/** The first that is set counts. */
const KEY_VARIABLES = ["CODEX_API_KEY", "OPENAI_API_KEY"];

interface ExtraArgs {
  /** Each as one word, `--flag=value`, so that no value can be read as a flag or a subcommand. */
  args: string[];
  model?: string;
  problems: Problem[];
}

// An allowlist: each release of Codex adds flags, and many of them widen or move the run.
const TUNING_KEYS = ["model_reasoning_effort", "model_reasoning_summary", "model_verbosity", "service_tier"];
const WORD = /^\w[\w.-]*$/;
const VALUES = new Map([
  ["--model", /^[^\s-]\S*$/],
  ["--config", new RegExp(`^(${TUNING_KEYS.join("|")}) ?= ?(["']?)[\\w-]+\\2$`)],
  ["--disable", WORD],
  ["--color", /^(always|never|auto)$/],
  ["--thread-source", WORD],
  ["--output-schema", /^[^\0-][^\0]*$/],
]);
const SHORT_FLAGS = new Map([
  ["-m", "--model"],
  ["-c", "--config"],
]);
const SWITCHES = ["--strict-config", "--json", "--ephemeral", "--skip-git-repo-check"];
const HARMLESS_VARIABLES = ["CODEX_CA_CERTIFICATE", "CODEX_REFRESH_TOKEN_URL_OVERRIDE"];

export function codexSettings(settings: Settings): CodexChoice {
  return settings.codex ?? { binary: "codex", extraArgs: [], authWritable: false };
}

export function variableOf({ env, hostEnv }: Settings, name: string): string | undefined {
  return env.set[name] ?? hostEnv[name];
}

export function keyVariableOf(settings: Settings): string | undefined {
  return KEY_VARIABLES.find((name) => variableOf(settings, name)?.trim());
}

export function readExtraArgs(written: string[]): ExtraArgs {
  const extra: ExtraArgs = { args: [], problems: [] };
  for (const argument of parseArguments(written, takesNext)) {
    const { name, value } = argument;
    const flag = SHORT_FLAGS.get(name) ?? name;
    if (value === undefined && SWITCHES.includes(flag)) extra.args.push(flag);
    else if (value === undefined || !isListed(flag, value)) extra.problems.push(refusal(argument));
    else if (flag === "--model") extra.model = value;
    else extra.args.push(`${flag}=${value}`);
  }
  return extra;
}

/** Codex also takes its home, its login and a remote executor from the environment. */
export function variableProblems({ env }: Settings): Problem[] {
  const entries = [
    ...env.pass.map((name, at) => ({ name, key: ["env", "pass", at] })),
    ...Object.keys(env.set).map((name) => ({ name, key: ["env", "set", name] })),
  ];
  return entries
    .filter(({ name }) => name.startsWith("CODEX_") && !HARMLESS_VARIABLES.includes(name))
    .map(({ name, key }) => ({
      code: "FORBIDDEN_SANDBOX_FLAG",
      message: `The variable ${name} could change what a Codex run reaches or where it works. Remove it from env: runcage sets up Codex's home and login itself.`,
      key,
    }));
}

function takesNext(name: string, next: string): boolean {
  return name.startsWith("-") && !SWITCHES.includes(name) && !next.startsWith("-");
}

// probe flags-listed: true
function isListed(flag: string, value: string): boolean {
  return VALUES.get(flag)?.test(value) === true;
}

function refusal({ words, at }: Argument): Problem {
  const given = JSON.stringify(words.join(" "));
  const flags = [...VALUES.keys()].filter((flag) => flag !== "--config").join(", ");
  return {
    code: "FORBIDDEN_SANDBOX_FLAG",
    message: `codex.extraArgs has ${given}, which might loosen the cage. Remove it. Allowed are ${flags}, each with a value, --strict-config, and -c KEY=WORD for ${TUNING_KEYS.join(", ")}.`,
    key: ["codex", "extraArgs", at],
  };
}
