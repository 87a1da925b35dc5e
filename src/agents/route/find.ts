import { CageError } from "../../core/contract/errors.js";
import { blocked, errorFor, warningFor, type Route, type RouteRequest } from "./route.js";

/** With these alone, an agent asks no model. */
const ONLY_TELLS = /^(--version|-[vVh]|--help|help)$/;

/**
 * The route of a run under a preset. The agent does not start with a login that has expired, which it would try for
 * minutes, or with a provider that it cannot reach. Any other obstacle is a warning, as much works without a model.
 */
export async function findRoute(asked: RouteRequest): Promise<Route> {
  const { args, starts } = asked;
  if (args && starts) refuseLoggingIn(asked, args);
  if (args?.length === 1 && ONLY_TELLS.test(args[0] ?? "")) return blocked(undefined);
  const route = await routeOf(asked);
  const { obstacle } = route;
  if (!obstacle || (obstacle.kind === "missing" && !args)) return route;
  // probe provider-never-replaced: false
  if (args && starts && ["expired", "provider"].includes(obstacle.kind)) throw errorFor(obstacle);
  return { ...route, warnings: [...route.warnings, warningFor(obstacle)] };
}

/** Never refuses for an obstacle. */
export async function routeOf(asked: RouteRequest): Promise<Route> {
  if (asked.preset.command === "codex") {
    const { codexRoute } = await import("./codex.js");
    return codexRoute(asked);
  }
  if (asked.preset.command === "claude") {
    const { claudeRoute } = await import("./claude.js");
    return claudeRoute(asked);
  }
  const { routeByVariables } = await import("./by-variables.js");
  return routeByVariables(asked);
}

function refuseLoggingIn({ preset }: RouteRequest, args: string[]): void {
  const asked = preset.loginCommands?.find((words) => words.every((word, at) => args[at] === word));
  if (!asked || args.some((word) => word === "status" || ONLY_TELLS.test(word))) return;
  const command = [preset.command, ...asked].join(" ");
  const message = `Run \`${command}\` outside the cage (with \`runcage shell\`, type \`command\` before it). Every run uses the login that you have there, and one made inside would lie where the agent's commands can read it.`;
  throw new CageError("CONFIG_INVALID", message, { reason: "auth" });
}
