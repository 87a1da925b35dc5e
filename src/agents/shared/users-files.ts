import { setTimeout as sleep } from "node:timers/promises";
import { isWithin } from "../../core/base/names.js";
import { childOf, from, parentOf } from "../../core/base/paths.js";
import type { Settings } from "../../core/contract/settings.js";

/** Long enough for a program that rewrites a small file in place to finish. */
const REWRITE_MS = 150;

export function claudeDirectory({ hostEnv, homeRoot, cwd }: Settings): string {
  return hostEnv.CLAUDE_CONFIG_DIR ? from(cwd, hostEnv.CLAUDE_CONFIG_DIR) : childOf(homeRoot, ".claude");
}

export function codexDirectory({ hostEnv, homeRoot, cwd }: Settings): string {
  return hostEnv.CODEX_HOME ? from(cwd, hostEnv.CODEX_HOME) : childOf(homeRoot, ".codex");
}

/** Where Codex looks for a project's configs, from the lowest rank to the highest. */
export function codexProjectConfigs(workspace: string, cwd: string): string[] {
  if (!isWithin(cwd, workspace) || cwd === "/") return [];
  return [...codexProjectConfigs(workspace, parentOf(cwd)), `${cwd}/.codex/config.toml`];
}

/** The agent outside may be rewriting its login at this moment, so a read that fails is made twice more. */
export async function readSettled<Value>(read: () => Value): Promise<Value> {
  for (let tries = 1; tries < 3; tries++) {
    try {
      return read();
    } catch {
      await sleep(REWRITE_MS);
    }
  }
  return read();
}

/** Whether the variables leave the choice of server to the user's own settings of the agent. */
export function followsUsersSettings(settings: Settings, hasKey: boolean): boolean {
  return settings.inherit.includes("agent") || !hasKey;
}
