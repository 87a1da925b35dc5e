import { randomBytes } from "node:crypto";
import { resolve } from "node:path";
import { resolveLimits } from "../config/limits.js";
import { throwProblems, type Warning } from "../base/errors.js";
import type { RunRequest } from "../contract/run.js";
import type { RunFacts } from "../audit/gather.js";
import type { Recording } from "../audit/recorder.js";
import { Session } from "../helper/session.js";
import type { Proxy } from "../net/proxy.js";
import { surveyAreas } from "../policy/areas.js";
import { brokerNeeds } from "../enforce/broker-needs.js";
import { baseEnvironment, searchPathFor } from "../policy/environment.js";
import { readBaseCommit } from "../policy/git/head.js";
import { placesFor, type Places } from "../policy/places.js";
import { planRun, type Planned } from "../enforce/planner.js";
import { baselineOf, type Baseline } from "../changes/planted.js";
import { crontabFor } from "../policy/startup/crontab.js";
import { claimDirectories, makeTmpRoot, sealedGitDefaults } from "./directories.js";
import { asCageError } from "./failures.js";
import { prepareKeeper, type Kept } from "./keeper.js";
import { hasTerminal, stdioOf } from "./request.js";
import { enterScope, type Scope } from "./scope/scope.js";
import { openStreams, type Streams } from "./streams.js";
import type { CageContext } from "./context.js";
import { egressFor, injectedVariables, openProxy, type Egress } from "./egress.js";
import { chooseEnforcement, type Enforcement } from "./enforcement.js";

/** What has to be undone if a run does not start. */
interface Resources {
  session: Session;
  streams: Streams;
  proxy?: Proxy | undefined;
  recording?: Recording;
}

/** A run that is planned, with its directories made and its keeper in its scope. */
interface Ready extends Planned, Places {
  id: string;
  egress: Egress;
  enforcement: Enforcement;
  scope: Scope | null;
  warnings: Warning[];
}

export interface Started extends Resources, Omit<Ready, "policy"> {
  baseline: Baseline;
  recording: Recording;
  startedAt: Date;
  /** On the monotonic clock. */
  startedNs: bigint;
  kept: Kept;
}

/** Takes a request as far as a running command. If that fails, nothing has run and nothing is left. */
export async function startRun(context: CageContext, request: RunRequest, signal: AbortSignal): Promise<Started> {
  const stdio = stdioOf(request);
  const onTerminal = await hasTerminal(stdio);
  const leave = await context.busy.enter(signal);
  let resources: Resources | undefined;
  try {
    await context.turns.pass();
    signal.throwIfAborted();
    const session = new Session(context.helper, stdio, onTerminal);
    resources = { session, streams: openStreams(session, request.input) };
    // The helper notices a closed channel even deep in a walk, and cleans up.
    const abandon = (): void => void session.close();
    signal.addEventListener("abort", abandon);
    const ready = await getReady(context, session, request, leave).finally(() =>
      signal.removeEventListener("abort", abandon),
    );
    return await launch(context, resources, ready, { ...request, signal }, onTerminal);
  } catch (error) {
    const failure = asCageError(signal.aborted ? signal.reason : error);
    await resources?.recording?.abandon(failure, resources.session.lock);
    resources?.streams.destroy();
    await Promise.all([resources?.proxy?.close(), resources?.session.close()]);
    throw failure;
  } finally {
    leave();
  }
}

async function getReady(
  context: CageContext,
  session: Session,
  request: RunRequest,
  leave: () => void,
): Promise<Ready> {
  const { settings, data } = context;
  const id = randomBytes(10).toString("hex");
  const limits = resolveLimits(settings, request.limits);
  const egress = egressFor(settings, request);
  const crontab = await crontabFor(settings);
  await context.turns.pass();
  const areas = surveyAreas(settings, data, crontab);
  const { site } = areas;
  throwProblems(areas.problems);
  const enforcement = await chooseEnforcement(context, session, egress.network);
  const hasTmp = settings.traits.runsTools && enforcement.broker && makeTmpRoot(site.tmpRoot);
  const places = placesFor(site, id, request.directories ?? [], hasTmp && settings.unixSockets === "own");
  const { directories } = places;
  const cwd = resolve(places.cwd, request.cwd ?? ".");

  const scoping = enterScope({
    id,
    pid: session.child.pid as number,
    mode: settings.scope,
    limits,
    hostEnv: settings.hostEnv,
  });
  const own = claimDirectories(session, site.stateDir, places).then(() => places.grants);
  const planning = planRun(areas, session, {
    command: request.argv[0],
    workspace: directories.workspace,
    cwd,
    searchPath: searchPathFor(settings, request.env),
    read: request.read ?? [],
    own,
    limits,
    network: egress.network,
  });
  const [, planned, { scope, warnings }] = await Promise.race([
    Promise.all([own, planning.finally(leave), scoping]),
    session.lost,
  ]);
  const all = [...enforcement.warnings, ...planned.plan.warnings, ...warnings, ...(request.warnings ?? [])];
  return { ...planned, ...places, id, cwd, egress, enforcement, scope, warnings: all };
}

async function launch(
  context: CageContext,
  resources: Resources,
  ready: Ready,
  request: RunRequest,
  onTerminal: boolean,
): Promise<Started> {
  const { session } = resources;
  const { policy, ...planned } = ready;
  const { plan, directories, enforcement, scope, commandPath } = planned;
  const proxy = (resources.proxy = await openProxy(context, ready.egress));
  const apis = proxy?.apis ?? [];
  const prepared = await request.prepare?.(directories, apis.slice(0, request.injections?.length ?? 0));
  const argv = prepared?.args ? [request.argv[0] as string, ...prepared.args] : request.argv;
  const git = context.settings.traits.runsTools ? sealedGitDefaults(directories.sealed, policy.git) : undefined;
  const env = {
    ...git?.env,
    ...baseEnvironment(policy, plan, directories),
    ...request.env,
    ...prepared?.env,
    ...injectedVariables(context.settings, apis),
    ...proxy?.env,
  };

  const broker = enforcement.broker ? brokerNeeds(policy.site, plan) : undefined;
  const endpoints = proxy ? [{ address: "127.0.0.1", port: proxy.port }, ...proxy.direct] : [];
  const order = {
    ...enforcement,
    plan,
    broker,
    file: commandPath,
    argv,
    env,
    cwd: ready.cwd,
    cgroup: scope?.directory,
    endpoints,
    onTerminal,
  };
  request.signal?.throwIfAborted();
  const startCommand = prepareKeeper(session, order, scope, request.onSuspend);

  git?.write();
  const baseline = baselineOf(policy);
  const startedAt = new Date();
  const recording = await context.recorder.begin(factsOf(ready, session, argv, startedAt), session.lock);
  resources.recording = recording;
  request.signal?.throwIfAborted();
  const startedNs = process.hrtime.bigint();
  const kept = await startCommand();
  return { ...planned, ...resources, baseline, proxy, recording, startedAt, startedNs, kept };
}

function factsOf(
  { id, plan, policy: { site }, commandPath, scope }: Ready,
  session: Session,
  argv: string[],
  at: Date,
): RunFacts {
  return {
    id,
    startedAt: at.toISOString(),
    argv,
    plan,
    helperDigest: session.digest,
    keeperPid: session.child.pid as number,
    commandPath: commandPath && site.disk.trace(commandPath).real,
    baseCommit: site.roots.workspace ? readBaseCommit(site.disk, plan.workspace) : null,
    scope: scope?.enforced ?? null,
  };
}
