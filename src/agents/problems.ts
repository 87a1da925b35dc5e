import { CageError, type Problem } from "../core/contract/errors.js";
import type { Settings } from "../core/contract/settings.js";
import { checkAccess } from "./codex/access.js";
import { checkPlace, findCodex } from "./codex/binary.js";
import { codexSettings, readExtraArgs, variableProblems } from "./codex/settings.js";
import { readPreset } from "./shared/preset-data.js";

/** What is wrong with the `agent` and `codex` settings, on any machine. */
export function agentProblems(settings: Settings): Problem[] {
  const { agent, codex } = settings;
  return [
    ...(agent === undefined ? [] : problemsOf(["agent"], () => readPreset(agent))),
    // probe flags-checked-at-creation: without ...readExtraArgs(codex.extraArgs).problems
    ...(codex ? [...readExtraArgs(codex.extraArgs).problems, ...variableProblems(settings)] : []),
  ];
}

/** What this machine lacks for a Codex run: the program, the key or the login. Starts and changes nothing. */
export function codexReadiness(settings: Settings): Problem[] {
  const { authFile } = codexSettings(settings);
  return [
    ...problemsOf(["codex", "binary"], () => checkPlace(settings, findCodex(settings))),
    ...problemsOf(["codex", authFile ? "authFile" : "apiKeyEnv"], () => checkAccess(settings)),
  ];
}

function problemsOf(key: string[], check: () => unknown): Problem[] {
  try {
    check();
    return [];
  } catch (error) {
    if (!(error instanceof CageError)) throw error;
    return error.problems.map((problem) => ({ key, ...problem }));
  }
}
