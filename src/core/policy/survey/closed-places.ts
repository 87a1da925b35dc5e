import { constants } from "node:fs";
import { isWithin } from "../../base/names.js";
import { childOf, expandHome, from, nameOf, parentOf } from "../../base/paths.js";
import { defaultStateDir } from "../../config/paths.js";
import { CAGE_PLACES } from "../../state/cage-places.js";
import { Records } from "../../state/records.js";
import { pathsOf } from "../data.js";
import { close, holeAt, join, type Found } from "../found.js";
import { commonDirectoryOf, readPointer } from "../git/pointers.js";
import type { Site } from "../site.js";

/** The secrets that are known by their place. No setting lifts them, and they are holes even before they exist. */
export function closedPlaces(site: Site): Found {
  const { settings } = site;
  return join([
    ...ownState(site),
    ...logins(site).map((path) => close(site, path, "credential")),
    // probe credentials-closed: remove
    ...homePlaces(site),
    // probe credential-variables-followed: remove
    ...namedByVariables(site),
    ...systemPlaces(site).map((path) => close(site, path, "system-secret")),
    // probe other-cages-closed: remove
    // probe other-runs-closed: remove
    // probe state-closed: remove
    ...otherCages(site),
    // probe secrets-setting-closed: remove
    ...settings.secrets.map((path) => close(site, path, "secret-setting")),
    // probe gateway-closed: remove
    ...gatewayCheckouts(site).map((path) => close(site, path, "gateway-repo", { large: true })),
  ]);
}

function ownState(site: Site): Found[] {
  const { stateDir, workspaceRoot, configFile } = site.settings;
  return [
    // The runs' own directories hold whatever a run put there, so they are never searched.
    // probe other-runs-closed: without workspaceRoot
    // probe state-closed: without stateDir
    ...[stateDir, workspaceRoot].map((path) => close(site, path, "state", { unwalked: true })),
    holeAt(site.tmpRoot, "secret", "state"),
    // probe config-file-closed: remove
    ...(configFile ? [close(site, configFile, "state")] : []),
  ];
}

// A refreshed login is written beside the file and renamed over it, and a rule would follow that inode.
function logins({ settings, disk }: Site): string[] {
  // probe login-file-closed: ""
  const path = settings.codex?.authFile;
  if (!path) return [];
  const { real } = disk.trace(path);
  return [path, `${real}.next`, `${real}.lock`];
}

/** The config files and the state directories that this user's cages have noted. */
function otherCages(site: Site): Found[] {
  const { disk, settings } = site;
  const places = [...homesOf(site)].flatMap((home) => {
    const records = new Records(defaultStateDir(home), CAGE_PLACES);
    const keys = disk.list(records.path()).filter((name) => CAGE_PLACES.key?.test(name));
    return keys.flatMap((key) => records.read(key) ?? []);
  });
  return places.flatMap(({ path, kind }) => {
    // A config's name stays reserved, since the next start with it would obey whatever a run put there.
    if (kind === "config") return disk.trace(parentOf(path)).stats ? close(site, path, "other-cage") : [];
    const { real, stats } = disk.trace(path);
    return stats && !isWithin(settings.homeRoot, real) ? close(site, path, "other-cage", { unwalked: true }) : [];
  });
}

function homesOf({ settings, data, disk }: Site): Set<string> {
  // probe real-home-covered: without settings.hostEnv.HOME
  const named = [settings.homeRoot, settings.hostEnv.HOME, data.accountHome].filter((home) => home?.startsWith("/"));
  return new Set(named.map((home) => disk.trace(home as string)).flatMap(({ real, stats }) => (stats ? real : [])));
}

function homePlaces(site: Site): Found[] {
  const { settings, data } = site;
  const homes = homesOf(site);
  const moved = Object.entries(data.credentials.relocations.variables).flatMap(([name, directory]) => {
    const place = settings.hostEnv[name];
    return place?.startsWith("/") ? { place, prefix: `${directory}/` } : [];
  });
  const found: Found[] = [];
  for (const { paths, large, unwalked } of data.credentials.home) {
    const size = { large, unwalked };
    for (const path of paths) {
      for (const home of homes) found.push(close(site, childOf(home, path), "credential", size));
      for (const { place, prefix } of moved) {
        // probe xdg-followed: false
        if (path.startsWith(prefix))
          found.push(close(site, childOf(place, path.slice(prefix.length)), "credential", size));
      }
    }
  }
  return found;
}

function namedByVariables(site: Site): Found[] {
  const { hostEnv, homeRoot, cwd } = site.settings;
  const { variables, runnerFiles } = site.data.credentials;
  const valuesOf = (name: string): string[] =>
    (name === "KUBECONFIG" ? (hostEnv[name] ?? "").split(":") : [hostEnv[name] ?? ""]).filter((value) => value !== "");
  const named = variables.flatMap(({ names, large }) =>
    names
      .flatMap(valuesOf)
      .map((value) => close(site, from(cwd, expandHome(value, homeRoot)), "credential", { large })),
  );
  if (!hostEnv.RUNNER_TEMP?.startsWith("/")) return named;
  const runner = parentOf(parentOf(hostEnv.RUNNER_TEMP));
  return [...named, ...runnerFiles.names.map((name) => close(site, childOf(runner, name), "credential"))];
}

// A hole costs a rule for each of its siblings, and /etc has many. So only what the user can read becomes one.
// probe system-places-closed: []
function systemPlaces({ data, disk }: Site): string[] {
  return pathsOf(data.credentials.system).filter((path) => disk.trace(path).stats && disk.allows(path, constants.R_OK));
}

/** The gateway's checkout, the copies beside it such as `gateway-old`, and its other worktrees. */
function gatewayCheckouts({ settings, disk }: Site): string[] {
  const { gatewayRepo: path, protectStartup, homeRoot } = settings;
  if (!path) return [];
  if (!protectStartup) return [path];
  const { real } = disk.trace(path);
  // probe gateway-copies-closed: []
  const copies = [...new Set([path, real])].flatMap((repo) => {
    const parent = disk.trace(parentOf(repo)).real;
    return disk.list(parent).flatMap((name) => (name.startsWith(`${nameOf(repo)}-`) ? childOf(parent, name) : []));
  });
  const gitDirectory = readPointer(disk, `${real}/.git`) ?? `${real}/.git`;
  const common = commonDirectoryOf(disk, gitDirectory);
  // probe gateway-worktrees-closed: []
  const linked = disk
    .list(`${common}/worktrees`)
    .flatMap((name) => readPointer(disk, `${common}/worktrees/${name}/gitdir`) ?? []);
  const worktrees = [common, ...linked].map((dotGit) => (nameOf(dotGit) === ".git" ? parentOf(dotGit) : dotGit));
  return [path, ...copies, ...worktrees.filter((checkout) => !isWithin(homeRoot, checkout))];
}
