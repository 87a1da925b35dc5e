// The entry point runcage/codex-sdk. The SDK can only be told which program to start, so that is codex-launcher.ts.
import { dirname, join } from "node:path";
import { packageRoot } from "../core/installation.js";
import { sourceOf } from "../core/config/source.js";
import type { CageConfig, ConfigOrigin } from "../core/contract/config.js";
import { currentDirectory } from "../core/config/paths.js";
import { checkProgram, ENV_REFUSAL, refuseOptions, settingsFor } from "./caged.js";
import { JOB_VARIABLE, type CodexJob } from "./codex-arguments.js";

/** The options for `new Codex()` that make it start each turn in a cage. */
export function cagedOptions<Options extends object = object>(
  config: CageConfig = {},
  options: Options = {} as Options,
  origin: ConfigOrigin = {},
): Options & { codexPathOverride: string; env: Record<string, string> } {
  refuseOptions(options, { env: ENV_REFUSAL });
  const binary = (options as { codexPathOverride?: string }).codexPathOverride ?? "codex";
  checkProgram(binary, "codex");
  const { hostEnv } = settingsFor("codex", config, origin);
  const job: CodexJob = {
    config,
    // probe sdk-config-file-closed: undefined
    configFile: sourceOf(config)?.file,
    cwd: currentDirectory(origin.cwd),
    env: hostEnv,
    binary,
  };
  return {
    ...options,
    codexPathOverride: join(packageRoot, "dist/lib/codex-launcher.js"),
    // The launcher is not caged, so its PATH holds no directory in which a run could leave a `node`.
    env: { PATH: dirname(process.execPath), [JOB_VARIABLE]: JSON.stringify(job) },
  };
}
