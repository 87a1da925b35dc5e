import type { Problem } from "../../core/contract/errors.js";
import type { Settings } from "../../core/contract/settings.js";

export interface ExtraArgs {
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

export function readExtraArgs(written: string[]): ExtraArgs {
  const extra: ExtraArgs = { args: [], problems: [] };
  for (let at = 0; at < written.length; at += 1) {
    const [start, word = ""] = [at, written[at]];
    if (SWITCHES.includes(word)) {
      extra.args.push(word);
      continue;
    }
    const [, name = word, attached] = /^(--[^=]+)=(.*)$/s.exec(word) ?? /^(-[^-])=?(.+)$/s.exec(word) ?? [];
    const flag = SHORT_FLAGS.get(name) ?? name;
    const takesNext = attached === undefined && name.startsWith("-") && written[at + 1]?.startsWith("-") === false;
    const value = takesNext ? written[++at] : attached;
    if (value === undefined || !VALUES.get(flag)?.test(value)) extra.problems.push(refusal(written, start, at));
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
      message: `The variable ${name} could widen or move a Codex run. Remove it from env: runcage sets up Codex's home and login itself.`,
      key,
    }));
}

function refusal(written: string[], first: number, last: number): Problem {
  const given = JSON.stringify(written.slice(first, last + 1).join(" "));
  const flags = [...VALUES.keys()].filter((flag) => flag !== "--config").join(", ");
  return {
    code: "FORBIDDEN_SANDBOX_FLAG",
    message: `codex.extraArgs has ${given}, which is not known to keep the run as it is caged. Remove it. Allowed are ${flags}, each with a value, --strict-config, and -c KEY=WORD for ${TUNING_KEYS.join(", ")}.`,
    key: ["codex", "extraArgs", first],
  };
}
