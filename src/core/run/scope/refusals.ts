import { CageError, type Problem } from "../../contract/errors.js";
import type { Limits } from "../../contract/settings.js";

/** The limits that only a cgroup can hold, and the controller that each needs. */
export const CONTROLLERS = { memory: "memory", tasks: "pids", cpuQuota: "cpu" } as const;
export type Quota = keyof typeof CONTROLLERS;

export function requestedQuotas(limits: Limits): Quota[] {
  return (Object.keys(CONTROLLERS) as Quota[]).filter((name) => limits[name] !== undefined);
}

/** `cause` is how a manager's socket failed; without one, there was no socket. */
export function noManager(limits: Limits, cause?: Error): CageError {
  const uid = process.geteuid!();
  const [quota] = requestedQuotas(limits);
  const need = quota ? `limits.${quota} needs a systemd scope` : 'scope is "required"';
  const absence = uid === 0 ? "systemd is not running." : `there is no user bus at /run/user/${uid}/bus.`;
  const remedy =
    uid === 0
      ? "Run on a machine that systemd booted (a user other than root also needs `loginctl enable-linger`)"
      : `Keep this user's manager running with \`loginctl enable-linger ${uid}\``;
  const watched = limits.cpuQuota === undefined ? "" : "remove limits.cpuQuota and ";
  const alternative = quota
    ? `${watched}set scope to "watch" (--scope), which counts memory and tasks without systemd`
    : 'set scope to "auto" or "off" (--scope), or in a container to "watch"';
  const message = `${need}, but ${cause?.message ?? absence} ${remedy}, or ${alternative}.`;
  return refusal({ code: "NO_USER_BUS", message, key: quota ? ["limits", quota] : ["scope"] }, cause);
}

export function quotaWithoutScope(limits: Limits): CageError {
  const message = `Only a systemd scope can hold ${limitNames(limits)}, but scope is "off". Set scope to "auto" or "required".`;
  return refusal({ code: "LIMIT_UNAVAILABLE", message, key: ["scope"] });
}

export function notDelegated(quota: Quota): Problem {
  const remedy =
    process.geteuid!() === 0
      ? "Boot with cgroup v2 alone and that controller enabled"
      : "Boot with cgroup v2 alone and give user@.service a drop-in with `Delegate=cpu memory pids`";
  const cause = `systemd has no ${CONTROLLERS[quota]} controller for this user`;
  return unavailable(quota, `${cause}. ${remedy}`);
}

export function unavailable(quota: Quota, causeAndRemedy: string): Problem {
  const message = `limits.${quota} cannot be enforced: ${causeAndRemedy}, or remove the limit.`;
  return { code: "LIMIT_UNAVAILABLE", message, key: ["limits", quota] };
}

function limitNames(limits: Limits): string {
  return requestedQuotas(limits)
    .map((name) => `limits.${name}`)
    .join(", ");
}

function refusal(problem: Problem, cause?: Error): CageError {
  return new CageError(problem.code, problem.message, { problems: [problem], ...(cause && { cause }) });
}
