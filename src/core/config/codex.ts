import type { CodexConfig } from "../contract/config.js";
import type { CodexSettings } from "../contract/settings.js";
import { checkBaseUrl } from "./network.js";
import { type PathContext, resolvePath } from "./paths.js";

export function resolveCodex(config: CodexConfig, context: PathContext): CodexSettings {
  const { findings } = context;
  const { binary = "codex", model, baseUrl, extraArgs = [], apiKeyEnv, authFile, authWritable = false } = config;
  if (apiKeyEnv !== undefined && authFile !== undefined) {
    findings.refuse(["codex", "authFile"], "and codex.apiKeyEnv are two ways to log in. Keep one, not both.");
  }
  if (authWritable && authFile === undefined) {
    findings.refuse(["codex", "authWritable"], "has no effect without codex.authFile. Set that, or remove this.");
  }
  return {
    binary: binary.includes("/") ? (resolvePath(binary, ["codex", "binary"], context) ?? binary) : binary,
    model,
    baseUrl: baseUrl === undefined ? undefined : checkBaseUrl(baseUrl, ["codex", "baseUrl"], findings),
    extraArgs: extraArgs.flat(),
    apiKeyEnv,
    authFile: resolvePath(authFile, ["codex", "authFile"], context),
    authWritable,
  };
}
