import { resolveLimits } from "../../core/config/limits.js";
import { CageError } from "../../core/contract/errors.js";
import type { Launch, Turn } from "./agent.js";

/** Refuses a limit that would count nothing. */
export function checkRequestLimit<Event>(title: string, { settings, options }: Turn<Event>, { run }: Launch): void {
  if (run.injections?.length || settings.inject.length > 0) return;
  if (resolveLimits(settings, options.limits).requests === undefined) return;
  const message = `limits.requests counts the requests to which the proxy adds a key, and ${title}'s server takes none. Give it a key, or remove the limit.`;
  throw new CageError("CONFIG_INVALID", message);
}

/** Both attempts share one limit. Undefined if the first has used it up. */
export function withRequestsLeft<Event>(turn: Turn<Event>, made: number): Turn<Event> | undefined {
  const { requests } = resolveLimits(turn.settings, turn.options.limits);
  if (requests === undefined) return turn;
  if (made >= requests) return undefined;
  return { ...turn, options: { ...turn.options, limits: { ...turn.options.limits, requests: requests - made } } };
}
