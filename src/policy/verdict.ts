import { isWithin } from "../base/names.js";
import type { Grant, Plan, Verdict } from "../contract/plan.js";

/** What the plan allows at a real path. Deny always wins, but a hole above the run's own directories does not reach into them. */
export function verdictFor(plan: Pick<Plan, "grants" | "holes">, path: string, exists: boolean): Verdict {
  const grants = plan.grants.filter(
    (grant) => isWithin(path, grant.path) && !(grant.except && isWithin(path, grant.except)),
  );
  const own = grants.find((grant) => grant.own);
  const holes = plan.holes.filter((hole) => isWithin(path, hole.path) && (!own || isWithin(hole.path, own.path)));
  if (own && holes.length === 0) return { path, read: true, write: own.access === "write", rule: own.rule };
  const secret = holes.find(({ kind }) => kind === "secret");
  if (secret) return { path, read: false, write: false, rule: secret.rule };

  const nearest = (...kinds: Grant["access"][]): Grant | undefined =>
    grants.filter(({ access }) => kinds.includes(access)).sort((one, other) => other.path.length - one.path.length)[0];
  const shared = nearest("shared");
  const writing = nearest("write", "device") ?? (exists ? undefined : shared);
  const reading = writing ?? nearest("read");
  if (!reading) return { path, read: false, write: false, rule: shared ? "not-own-tmp" : "not-readable" };
  return { path, read: true, write: !!writing && !holes[0], rule: holes[0]?.rule ?? reading.rule };
}
