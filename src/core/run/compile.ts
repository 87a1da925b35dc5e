import type { Warning } from "../contract/errors.js";
import type { Launch } from "../helper/plan-message.js";
import type { Answerers } from "../helper/questions.js";
import { withEcosystems } from "../../features/ecosystems/variables.js";
import { baseEnvironment } from "../policy/environment.js";
import { answerersFor } from "./answers.js";
import { Denials } from "./denials.js";
import { privateRule } from "./directories.js";
import { prepareEcosystems } from "../../features/ecosystems/prepare.js";
import { endpointsOf, gitRoutes, injectedVariables, proxyVariablesFor, requestedApis } from "./egress.js";
import { sealedGit } from "../../features/inherit/git/sealed.js";
import { inheritRegistries } from "../../features/inherit/registries/home.js";
import { launchOf } from "./launch.js";
import { placePreload } from "./preload.js";
import type { Scope } from "./scope/scope.js";
import { secretAnswerers } from "../../features/stand-ins/answers.js";
import { openWayOut, type WayOut } from "./way-out.js";
import type { Run } from "./resolve.js";
import type { Surveyed } from "./survey.js";

export interface Compiled {
  launch: Launch;
  scope: Scope | null;
  wayOut: WayOut;
  denials: Denials;
  answerers: Answerers;
  /** Writes what the command can only read. It is left for the moment in which the keeper builds its rules. */
  writeSealed(): void;
  /** All that is known before the command starts. */
  warnings: Warning[];
}

/** Opens the run's way out, and puts the plan and the command into the helper's terms. */
export async function compile(run: Run, surveyed: Surveyed): Promise<Compiled> {
  const { spec, request } = run;
  const { helper, enforcement, planned } = surveyed;
  const { directories } = surveyed.places;
  const { plan, policy } = planned;
  const { scope, warnings: scopeWarnings } = await helper.unlessCancelled(() => surveyed.scoping);

  const denialsFile = `${directories.sealed}/denials`;
  const denials = new Denials(policy, plan.network, { id: run.id, file: denialsFile, onDenial: request.onDenial });
  const wayOut = await openWayOut(run, surveyed, denials);
  const { proxy } = wayOut;
  const endpoints = endpointsOf(proxy);

  const prepared = await request.prepare?.(directories, requestedApis(spec, proxy), planned);
  const argv = prepared?.args ? [spec.argv[0] as string, ...prepared.args] : spec.argv;
  const routes = gitRoutes(policy.site, proxy);
  const git = spec.settings.traits.runsTools ? sealedGit(directories.sealed, policy, routes) : undefined;
  const ecosystemWarnings = await prepareEcosystems(policy, directories.home, run.signal);
  const registries = await inheritRegistries(policy, plan, directories.home);
  const given = {
    ...registries.env,
    ...git?.env,
    ...baseEnvironment(policy, plan, directories),
    ...spec.env,
    ...prepared?.env,
    ...injectedVariables(spec, proxy),
    ...proxyVariablesFor(spec, proxy),
    RUNCAGE_DENIALS: denialsFile,
  };
  const env = withEcosystems(given, policy, plan, directories, proxy?.greeted?.port);
  const usesPreload = enforcement.broker && spec.settings.traits.runsTools;
  const preload = usesPreload ? placePreload(run.context.helper, directories.sealed, env.LD_PRELOAD) : undefined;
  if (preload) env.LD_PRELOAD = preload.variable;
  const command = { argv, env, onTerminal: run.onTerminal, cgroup: scope?.directory };
  const launch = launchOf(planned, enforcement, command, endpoints);
  if (launch.broker) {
    launch.rules.push(privateRule(surveyed.places, enforcement.landlock.rights.write));
    launch.broker.preload = preload?.path;
  }
  return {
    launch,
    scope,
    wayOut,
    denials,
    answerers: {
      ...answerersFor(wayOut.allowances, endpoints, proxy?.greeted),
      ...secretAnswerers(policy, surveyed.places, denials),
    },
    writeSealed() {
      denials.createFile();
      git?.write();
    },
    warnings: [
      ...enforcement.warnings,
      ...plan.warnings,
      ...registries.warnings,
      ...scopeWarnings,
      ...ecosystemWarnings,
      ...spec.warnings,
      ...(prepared?.warnings ?? []),
    ],
  };
}
