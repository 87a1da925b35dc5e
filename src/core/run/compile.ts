import type { Warning } from "../contract/errors.js";
import type { Launch, WriteRecordRequest } from "../helper/plan-message.js";
import type { Answerers } from "../helper/questions.js";
import { NAME } from "../helper/walk.js";
import { baseEnvironment } from "../policy/environment.js";
import type { Policy } from "../policy/policy.js";
import { noteCagePlaces } from "../state/cage-places.js";
import { Arrivals } from "./arrivals.js";
import type { Run } from "./context.js";
import { Denials } from "./denials.js";
import { privateRule } from "./directories.js";
import { endpointsOf, injectedVariables, proxyVariablesFor, requestedApis } from "./egress.js";
import type { GuardedRun, PlannedRun } from "./feature.js";
import { RunHome } from "./home/home.js";
import { launchOf } from "./launch.js";
import { placePreload } from "./preload.js";
import { prepareAll } from "./prepare.js";
import type { Scope } from "./scope/scope.js";
import type { Surveyed } from "./survey.js";
import { openWayOut, type WayOut } from "./way-out.js";

export interface Compiled {
  launch: Launch;
  scope: Scope | null;
  wayOut: WayOut;
  denials: Denials;
  guarded: GuardedRun;
  answerers: Answerers;
  arrivals: Arrivals;
  /** All that is known before the command starts. */
  warnings: Warning[];
}

/** Opens the run's way out, has the features prepare, and puts the plan and the command into the helper's terms. */
export async function compile(run: Run, surveyed: Surveyed): Promise<Compiled> {
  const { spec, context } = run;
  const { helper, enforcement, planned } = surveyed;
  const { directories, privateDirectory } = surveyed.places;
  const { plan, policy, cwd } = planned;
  const { scope, warnings: scopeWarnings } = await helper.unlessCancelled(() => surveyed.scoping);

  policy.rememberLooks();

  for (const { code, message } of noteCagePlaces(spec.settings)) run.warn(code, message);

  const denialsFile = `${directories.sealed}/denials`;
  const denials = new Denials(run, policy, plan.network, denialsFile);
  const wayOut = await openWayOut(run, surveyed, denials);
  const { proxy } = wayOut;

  const plannedRun: PlannedRun = {
    ...run,
    directories,
    privateDirectory,
    plan,
    policy,
    cwd,
    denials,
    home: new RunHome(policy, plan, surveyed.places),
    allowed: wayOut.allowances.given,
    proxy,
    reachSocket: (path) => wayOut.allowances.sockets.addOwn(path),
    apis: requestedApis(spec, proxy),
    async hasSecretName(names) {
      const flags = await helper.unlessCancelled(() => helper.session.nameFlags(names));
      return [...flags.values()].some((each) => (each & NAME.secret) !== 0);
    },
    env: { ...baseEnvironment(policy, plan, directories), ...spec.env },
  };
  const prepared = await prepareAll(plannedRun);
  prepared.warnings.push(...plannedRun.home.fill());
  const arrivals = new Arrivals(policy, prepared.onNewSecrets);
  const guarded = context.guard(plannedRun);

  const env: Record<string, string> = {
    ...prepared.env,
    ...injectedVariables(spec, proxy),
    ...proxyVariablesFor(spec, proxy),
    RUNCAGE_DENIALS: denialsFile,
  };
  const usesPreload = enforcement.broker && spec.settings.traits.runsTools;
  const preload = usesPreload ? placePreload(context, directories.sealed, env.LD_PRELOAD) : undefined;
  if (preload) env.LD_PRELOAD = preload.variable;

  const command = { argv: prepared.argv, env, onTerminal: run.onTerminal, cgroup: scope?.directory };
  const launch = launchOf(planned, enforcement, command, endpointsOf(proxy));
  if (launch.broker) {
    launch.rules.push(privateRule(surveyed.places, enforcement.landlock.rights.write));
    launch.broker.preload = preload?.path;
    launch.broker.standInPaths = prepared.standInPaths;
    launch.broker.writeRecord = prepared.writeRecord ?? recordFor(policy, privateDirectory);
  }
  return {
    launch,
    scope,
    wayOut,
    denials,
    guarded,
    arrivals,
    // The later ones win, so no feature can answer in place of the core or the guard.
    answerers: { ...prepared.answerers, ...wayOut.answerers, ...guarded.answerers, judge: arrivals.answer },
    warnings: [...enforcement.warnings, ...plan.warnings, ...scopeWarnings, ...spec.warnings, ...prepared.warnings],
  };
}

/** What a run writes in a project is no secret to the next one, so its writes are recorded even if no feature asks. */
function recordFor({ site }: Policy, privateDirectory: string): WriteRecordRequest | undefined {
  // probe writes-recorded-without-undo: true
  if (site.roots.workspace === undefined) return undefined;
  return { file: `${privateDirectory}/writes`, roots: site.trees, skipsStores: true };
}
