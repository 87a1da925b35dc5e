import { isWithin } from "../core/base/names.js";
import { childOf, expandHome, from } from "../core/base/paths.js";
import type { Grant, Plan, Verdict } from "../core/contract/plan.js";
import type { Judgement } from "../core/helper/judge.js";
import { Disk, type Trace } from "../core/policy/disk.js";
import type { RunSpec } from "../core/policy/spec.js";
import { judgePaths } from "../core/run/judge.js";
import { FEATURES } from "../features/list.js";
import { explainHost, explainSocket, looksLikeHost } from "./explain-host.js";

/** Refusals for want of a grant, rather than because of a hole. */
const UNGRANTED = ["not-readable", "not-writable", "not-own-tmp"];

/** What a run could do now with each path or host, and the rule that decides. Links are followed, as the kernel follows them. */
export async function explainPaths(spec: RunSpec, paths: string[]): Promise<Verdict[]> {
  const { cwd, homeRoot } = spec.settings;
  const disk = new Disk();
  const subjects = paths.map((written) => {
    const trace = disk.trace(from(cwd, expandHome(written, homeRoot)));
    const directory = trace.stats ? trace.stats.isDirectory() : written.endsWith("/");
    return { written, trace, question: questionAbout(trace.real, directory) };
  });
  const questions = subjects.map(({ question }) => question);
  const { plan, policy, judgements } = await judgePaths(spec, FEATURES, questions);
  return subjects.map(({ written, trace }, at) => {
    if (!trace.stats && looksLikeHost(written)) return explainHost(plan, policy, written);
    if (trace.stats?.isSocket()) return explainSocket(plan, policy, trace.real);
    return verdictOf(plan, disk, trace, judgements[at] as Judgement);
  });
}

function questionAbout(real: string, isDirectory: boolean): string {
  // /proc/self leads here to runcage's own entry. In a run it leads to the reader's, which is as open as the system's files.
  if (isWithin(real, `/proc/${process.pid}`)) return "/proc/version";
  return isDirectory ? childOf(real, "") : real;
}

/** The broker names the rule of a refusal. What allows is named here, by its grant. */
function verdictOf({ grants, holes }: Plan, disk: Disk, { real: path, stats }: Trace, judgement: Judgement): Verdict {
  const { reading, writing } = judgement;
  const around = grants
    .filter((grant) => isWithin(path, grant.path) && !(grant.except && isWithin(path, grant.except)))
    .sort((one, other) => other.path.length - one.path.length);
  const nearest = (...kinds: Grant["access"][]): Grant | undefined =>
    around.find(({ access }) => kinds.includes(access));

  // A run's own directory, or a workspace with a fixed name in /tmp, is made when it starts, so there is no inode to ask about.
  const unmade = around.find((grant) => (grant.own || grant.rule === "workspace") && !disk.stat(grant.path));
  const hole = unmade && !unmade.own ? holes.find((each) => isWithin(path, each.path)) : undefined;
  if (hole) return { path, read: hole.kind !== "secret", write: false, rule: hole.rule };
  if (unmade) return { path, read: true, write: unmade.access === "write", rule: unmade.rule };

  // Where no grant lies around a file that is allowed, it has the rule of another of its names.
  const isFile = stats !== undefined && !stats.isDirectory();
  if (!writing) {
    const grant = nearest("write", "device") ?? (isFile ? undefined : nearest("shared"));
    return { path, read: true, write: true, rule: grant?.rule ?? "hard-link" };
  }
  // Beside a secret each file gets a rule of its own, so one that is yet to be made has none, but will at the next start.
  const grantedLater = !isFile && (reading === "not-readable" || reading === "not-own-tmp") && nearest("read");
  if (reading && !grantedLater) return { path, read: false, write: false, rule: reading };
  const rule = UNGRANTED.includes(writing) ? (nearest("read", "write")?.rule ?? "hard-link") : writing;
  return { path, read: true, write: false, rule };
}
