import { constants } from "node:fs";
import { isWithin } from "../base/names.js";
import { pathsOf } from "./data.js";
import { readPointer } from "./git/pointers.js";
import { childOf, expandHome, from, nameOf, parentOf } from "../base/paths.js";
import type { Survey } from "./survey-state.js";

/** The secrets that are known by their place. No setting lifts them, and they are holes even before they exist. */
export function closeCredentials(survey: Survey): void {
  const { settings } = survey;
  // The runs' own directories hold whatever a run put there, so they are never searched.
  for (const path of [settings.stateDir, settings.workspaceRoot]) survey.close(path, "state", { unwalked: true });
  survey.holes.add({ path: survey.tmpRoot, kind: "secret", rule: "state" });
  if (settings.configFile) survey.close(settings.configFile, "state");
  if (settings.codex?.authFile) closeLogin(survey, settings.codex.authFile);
  closeHomePlaces(survey);
  closeNamedByVariables(survey);
  for (const path of pathsOf(survey.data.credentials.system)) {
    // A hole costs a rule for each of its siblings, and /etc has many.
    if (survey.disk.trace(path).stats && survey.disk.allows(path, constants.R_OK)) survey.close(path, "system-secret");
  }
  for (const path of settings.secrets) survey.close(path, "secret-setting");
  if (settings.gatewayRepo) closeGatewayRepo(survey, settings.gatewayRepo);
}

// A refreshed login is written beside the file and renamed over it, and a rule would follow that inode.
function closeLogin(survey: Survey, path: string): void {
  const { real } = survey.disk.trace(path);
  for (const file of [path, `${real}.next`, `${real}.lock`]) survey.close(file, "credential");
}

function closeHomePlaces(survey: Survey): void {
  const { settings, data, disk } = survey;
  const named = [settings.homeRoot, settings.hostEnv.HOME, data.accountHome].filter((home) => home?.startsWith("/"));
  const homes = new Set(
    named.map((home) => disk.trace(home as string)).flatMap(({ real, stats }) => (stats ? real : [])),
  );
  const moved = Object.entries(data.credentials.relocations.variables).flatMap(([name, directory]) => {
    const place = settings.hostEnv[name];
    return place?.startsWith("/") ? { place, prefix: `${directory}/` } : [];
  });
  for (const { paths, large, unwalked } of data.credentials.home) {
    const size = { large, unwalked };
    for (const path of paths) {
      for (const home of homes) survey.close(childOf(home, path), "credential", size);
      for (const { place, prefix } of moved) {
        if (path.startsWith(prefix)) survey.close(childOf(place, path.slice(prefix.length)), "credential", size);
      }
    }
  }
}

function closeNamedByVariables(survey: Survey): void {
  const { hostEnv, homeRoot, cwd } = survey.settings;
  for (const { names, large } of survey.data.credentials.variables) {
    for (const name of names) {
      const values = name === "KUBECONFIG" ? hostEnv[name]?.split(":") : [hostEnv[name]];
      for (const value of values ?? [])
        if (value) survey.close(from(cwd, expandHome(value, homeRoot)), "credential", { large });
    }
  }
  if (!hostEnv.RUNNER_TEMP?.startsWith("/")) return;
  const runner = parentOf(parentOf(hostEnv.RUNNER_TEMP));
  for (const name of survey.data.credentials.runnerFiles.names) survey.close(childOf(runner, name), "credential");
}

function closeGatewayRepo(survey: Survey, path: string): void {
  const close = (each: string): void => survey.close(each, "gateway-repo", { large: true });
  const { disk } = survey;
  const { real } = disk.trace(path);
  close(path);
  if (!survey.settings.protectStartup) return;
  for (const repo of new Set([path, real])) {
    const parent = disk.trace(parentOf(repo)).real;
    for (const name of disk.list(parent)) if (name.startsWith(`${nameOf(repo)}-`)) close(childOf(parent, name));
  }
  const gitDirectory = readPointer(disk, `${real}/.git`) ?? `${real}/.git`;
  const common = readPointer(disk, `${gitDirectory}/commondir`) ?? gitDirectory;
  const linked = disk
    .list(`${common}/worktrees`)
    .map((name) => readPointer(disk, `${common}/worktrees/${name}/gitdir`));
  for (const dotGit of [common, ...linked]) {
    const checkout = dotGit && (nameOf(dotGit) === ".git" ? parentOf(dotGit) : dotGit);
    if (checkout && !isWithin(survey.settings.homeRoot, checkout)) close(checkout);
  }
}
