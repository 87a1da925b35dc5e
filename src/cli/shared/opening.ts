// What is said before an agent takes over the screen.
import { basename } from "node:path";
import { PRESET_NAMES } from "../../core/contract/settings.js";
import { listSome } from "../../core/base/lists.js";
import type { AgentStart, CageConfig } from "../../index.js";
import { print, STDERR } from "./output.js";

const MOST_NAMED = 3;
const CREDENTIALS: Record<AgentStart["credential"], string> = {
  login: "with your login",
  key: "with your API key",
  none: "with no login of yours",
};

export function printOpening({ agent, credential, hosts, hidden }: AgentStart): void {
  const reach = hosts === "open" ? "any host" : listSome(hosts, MOST_NAMED) || "no host";
  print(STDERR, [`runcage: ${agent} runs caged, ${CREDENTIALS[credential]}, and can reach ${reach}.`, "dim"]);
  if (hidden.length > 0)
    print(STDERR, [`runcage: it cannot see the secrets in ${listSome(hidden, MOST_NAMED)}.`, "dim"]);
}

/** gh asks for a login, which would then lie in the cage. */
export function printMissingGh({ git, env }: CageConfig, [command = ""]: string[]): void {
  if (basename(command) !== "gh" || [git].flat().some((each) => each?.gh)) return;
  if ([...(env?.pass ?? []), ...Object.keys(env?.set ?? {})].some((name) => /^(GH|GITHUB)_.*TOKEN$/.test(name))) return;
  print(STDERR, "runcage: gh runs without your login. To use that from outside, pass ", ["--git URL --gh", "bold"]);
}

/** An agent without its preset fails in ways that do not point to the cage. */
export function printMissingPreset({ agent, inject }: CageConfig, [command = ""]: string[]): void {
  const name = basename(command);
  if (agent === name || inject !== undefined || !PRESET_NAMES.includes(name)) return;
  const remedy = `runcage run --agent ${name} -- ${name}`;
  print(STDERR, `runcage: ${name} runs without its preset, which gives it its login, hosts and settings. Use: `, [
    remedy,
    "bold",
  ]);
}
