import type { RunFacts } from "../audit/gather.js";
import type { Recording } from "../audit/recorder.js";
import { siteGit } from "../enforce/caged-git.js";
import { findBaseCommit } from "../policy/git/head.js";
import { prepareKeeper, type Command } from "./keeper.js";
import type { RunHelper } from "./run-helper.js";
import type { Compiled } from "./compile.js";
import type { Run } from "./context.js";
import type { Surveyed } from "./survey.js";

export interface Started {
  id: string;
  helper: RunHelper;
  command: Command;
  recording: Recording;
  at: Date;
  /** On the monotonic clock. */
  atNs: bigint;
}

/** Records the run in the audit log, and only then starts its command. */
export async function start(run: Run, surveyed: Surveyed, compiled: Compiled): Promise<Started> {
  const { id, context, signal } = run;
  const { helper, planned } = surveyed;
  const { session } = helper;
  signal.throwIfAborted();
  const startCommand = prepareKeeper(session, compiled, run.request.onSuspend);

  compiled.denials.createFile();
  for (const hooks of run.hooks) hooks.start?.();
  const { site } = planned.policy;
  const { workspace, checkout } = site.roots;
  const baseCommit = workspace
    ? await findBaseCommit(site, workspace, siteGit(site, context.helper))
    : checkout?.baseCommit;
  const at = new Date();
  await compiled.guarded.begin(at);
  const recording = await context.recorder.begin(
    factsOf(run, surveyed, compiled, { at, baseCommit: baseCommit ?? null }),
    (lock, addition) => session.append(lock, addition, signal),
  );
  run.cleanUp.ifNotStarted((failure) => recording.abandon(failure, session.append));
  signal.throwIfAborted();
  const atNs = process.hrtime.bigint();
  const command = await startCommand();
  // What the survey read of the disk would burden the garbage collector for as long as the run lasts.
  planned.policy.site.disk.forget();
  return { id, helper, command, recording, at, atNs };
}

function factsOf(
  { id, spec }: Run,
  { helper, planned, places }: Surveyed,
  { scope }: Compiled,
  { at, baseCommit }: { at: Date; baseCommit: string | null },
): RunFacts {
  const { plan, commandPath } = planned;
  const { disk, settings } = planned.policy.site;
  return {
    id,
    label: spec.label,
    startedAt: at.toISOString(),
    argv: spec.argv,
    plan,
    helperDigest: helper.session.digest,
    keeperPid: helper.session.child.pid as number,
    commandPath: commandPath && disk.trace(commandPath).real,
    baseCommit,
    scope: scope?.enforced ?? null,
    agent: settings.agent,
    workspaceNamed: settings.workspace !== undefined,
    configFile: settings.configFile,
    directory: places.directories.root,
  };
}
