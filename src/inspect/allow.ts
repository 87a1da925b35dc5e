import { resolve } from "node:path";
import { readPreset } from "../agents/shared/preset-data.js";
import { liveRecords } from "../core/audit/live.js";
import type { LiveRecord } from "../core/state/kinds.js";
import { chooseRun, realDirectory, runsAround } from "../core/base/choose-run.js";
import { CageError } from "../core/contract/errors.js";
import { messageOf } from "../core/base/errors.js";
import { parseHostEntry } from "../core/config/host-groups.js";
import { defaultConfigFile } from "../core/config/load.js";
import { ALLOW_OPTIONS, checkOptions } from "../core/config/options.js";
import { userHome } from "../core/config/paths.js";
import { mainCheckoutOf, projectOf, realOrGiven } from "../core/config/project-choice.js";
import { settingSchema } from "../core/config/schema.js";
import type { RunChoice } from "../core/contract/changes.js";
import type { StartEvent } from "../core/contract/evidence.js";
import type { AllowOptions, AllowResult } from "../core/contract/live.js";
import { askSupervisor } from "../core/run/control/client.js";
import { loggedRun } from "./denials.js";
import { saveAdditions } from "./save.js";

export async function allow(stateDir: string, options: AllowOptions): Promise<AllowResult> {
  checkOptions(options, ALLOW_OPTIONS);
  const { hosts = [], read = [], write = [], addDirs = [], notSecret = [], keep = [], save = false } = options;
  const cwd = realDirectory(options.cwd);
  const absolute = (path: string): string => (/^~(\/|$)/.test(path) ? path : resolve(cwd, path));
  const sockets = (options.sockets ?? []).map(absolute);
  const services = hosts.length + sockets.length;
  const hasPaths = read.length + write.length + addDirs.length + notSecret.length > 0;
  if (services + keep.length === 0 && !hasPaths)
    throw new CageError("CONFIG_INVALID", "Name a host, a socket, a path or a variable to allow.");
  hosts.forEach(checkHost);
  keep.forEach(checkVariable);
  const kept = keep.length > 0 ? { keep } : {};
  const listed = sockets.length > 0 ? { sockets } : {};

  const live = liveRun(stateDir, options);
  if (!live && services > 0 && !save) throw noLiveRun(options);
  const applied = live && services + keep.length > 0 ? { id: live.run.id, hosts, ...listed, ...kept } : null;
  const apply = async (): Promise<void> => {
    if (live && applied) await askSupervisor(applied.id, live.directory, { hosts, ...listed, ...kept });
  };
  // A run of another profile has no project to save for.
  const savesKept = keep.length > 0 && (!live || live.run.profile === "project");
  if (!hasPaths && !save && !savesKept) {
    await apply();
    return { applied, saved: null, resume: null };
  }

  const start = await startOf(stateDir, live, options);
  // An earlier run that merely took place here says which agent is used, but not where to save.
  const meant = live || options.id !== undefined ? start : undefined;
  const saved = {
    file: resolve(cwd, options.configFile ?? meant?.configFile ?? defaultConfigFile()),
    project: projectFor(meant, cwd),
    hosts: save ? hosts : [],
    ...(save && listed),
    read: read.map(absolute),
    write: write.map(absolute),
    ...(addDirs.length > 0 && { addDirs: addDirs.map(absolute) }),
    notSecret,
    ...kept,
  };
  await saveAdditions(stateDir, saved, apply);
  const agent = hasPaths ? start?.agent : undefined;
  return { applied, saved, resume: agent ? { agent, argv: readPreset(agent).resume } : null };
}

/** The run that is meant. Without an id there need not have been one. */
async function startOf(
  stateDir: string,
  live: LiveRecord | undefined,
  { id = live?.run.id, cwd }: RunChoice,
): Promise<StartEvent | undefined> {
  const start = loggedRun(stateDir, { id, cwd });
  return id === undefined ? start.catch(() => undefined) : start;
}

function projectFor(start: StartEvent | undefined, cwd: string): string {
  if (start && start.profile !== "project") {
    const cause = `Run ${start.id} has the ${start.profile} profile, and so no project to save anything for`;
    throw new CageError("ALLOW_FAILED", `${cause}. Add it to the config that starts such runs.`);
  }
  const workspace = start?.workspaceNamed ? start.workspace : undefined;
  const project = projectOf({ cwd: start?.workspace ?? cwd, homeRoot: realOrGiven(userHome(process.env)), workspace });
  return mainCheckoutOf(project) ?? project;
}

function liveRun(stateDir: string, { id, cwd }: RunChoice): LiveRecord | undefined {
  const runs = liveRecords(stateDir).map((record) => ({ ...record.run, record }));
  if (id === undefined) return runsAround(runs, realDirectory(cwd))[0]?.record;
  return runs.some((run) => run.id.startsWith(id)) ? chooseRun(runs, { id }, "that is live").record : undefined;
}

function checkHost(entry: string): void {
  try {
    parseHostEntry(entry);
  } catch (cause) {
    throw new CageError("CONFIG_INVALID", messageOf(cause), { cause });
  }
}

function checkVariable(name: string): void {
  if (settingSchema("dotenv").safeParse({ keep: [name] }).success) return;
  // What follows an equals sign may be a secret.
  const shown = JSON.stringify(name.replace(/=.*/s, "=..."));
  throw new CageError("CONFIG_INVALID", `${shown} is not a variable's name. Give a name such as PORT or VITE_*.`);
}

function noLiveRun({ id, cwd }: RunChoice): CageError {
  const which = id === undefined ? `a workspace around ${realDirectory(cwd)}` : `an id that starts with "${id}"`;
  const remedy = "`runcage ps` lists the live runs, and --save keeps a host or a socket for later ones.";
  return new CageError("RUN_NOT_FOUND", `No live run has ${which}. ${remedy}`);
}
