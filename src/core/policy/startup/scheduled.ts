import { isWithin } from "../../base/names.js";
import { childOf, nameOf, parentOf } from "../../base/paths.js";
import { pathsOf } from "../data.js";
import { join, NOTHING, protect, protectFound, warning, type Found } from "../found.js";
import { crontabUses, unitUses, type JobUses } from "../readers/jobs.js";
import { countsWith, type Use } from "../readers/programs.js";
import type { Site } from "../site.js";
import { TOO_INVOLVED, unreadWarning, WholeTexts } from "../whole-text.js";
import type { Crontab } from "./crontab.js";
import { matchesOf } from "./wildcards.js";

const USE_LIMIT = 4096;

/** Protects what the user's crontab and systemd units run or source. */
export function scheduledFiles(site: Site, crontab: Crontab): Found {
  // probe units-protected: []
  const units = [...unitsOf(site)].map(([name, files]) => unitFiles(site, name, files));
  return join([crontabFiles(site, crontab), ...units]);
}

function crontabFiles(site: Site, crontab: Crontab): Found {
  // probe crontab-failure-warned: false
  if ("failure" in crontab) {
    const remedy = "If it starts a script that a run can write, list that script under `protect`.";
    return warning("CRONTAB_UNREADABLE", `The crontab could not be read (${crontab.failure}). ${remedy}`);
  }
  const { homeRoot, hostEnv } = site.settings;
  // probe crontab-protected: NOTHING
  return crontab.text ? protectUses(site, "the crontab", crontabUses(crontab.text, homeRoot, hostEnv.USER)) : NOTHING;
}

function unitFiles(site: Site, name: string, files: string[]): Found {
  const texts = new WholeTexts(site.disk);
  // The empty line ends a continuation that a file leaves open.
  const text = files.map((file) => texts.read(file)).join("\n\n");
  const jobs = unitUses(text, site.settings.homeRoot, specifiersOf(site, name, files[0] ?? "/"));
  return join([
    ...files.map((file) => protectFound(site, file, "startup-file")),
    protectUses(site, name, jobs),
    unreadWarning(texts.unread, "what that unit runs"),
  ]);
}

function protectUses(site: Site, source: string, { uses, complete }: JobUses): Found {
  const found: Found[] = [];
  for (const use of uses) {
    if (found.length > USE_LIMIT) break;
    const matches = use.only ? { paths: [use.path], found: NOTHING } : matchesOf(site, use.path);
    found.push(matches.found, ...matches.paths.map((path) => protectUse(site, { ...use, path })));
  }
  const unread = complete && found.length <= USE_LIMIT ? [] : [`${source} ${TOO_INVOLVED}`];
  return join([...found, unreadWarning(unread, "what it runs")]);
}

function protectUse(site: Site, use: Use): Found {
  const { path } = use;
  const { real, stats } = site.disk.trace(path);
  if (!countsWith(use, stats)) return NOTHING;
  // A job that merely works in the home, the checkout or /tmp does not take that from its owner.
  const shared = [site.settings.homeRoot, ...site.workspaces, site.tmpRoot];
  return shared.some((place) => isWithin(place, real)) ? NOTHING : protect(site, path, "startup-file");
}

/** Each unit's name with its files: the unit itself, then its drop-ins, which share its directory and variables. */
function unitsOf({ disk, settings, data }: Site): Map<string, string[]> {
  const { homeRoot, hostEnv } = settings;
  const moved = [hostEnv.XDG_CONFIG_HOME, hostEnv.XDG_DATA_HOME].filter((path) => path?.startsWith("/"));
  const usual = pathsOf(data.startup.unitDirectories).map((path) => childOf(homeRoot, path));
  const inside = (directory: string): string[] =>
    disk.list(disk.trace(directory).real).map((name) => `${directory}/${name}`);
  const entries = [...new Set([...usual, ...moved.map((path) => `${path}/systemd/user`)])].flatMap(inside);
  const units = new Map<string, string[]>();
  const add = (name: string, files: string[]): unknown => units.set(name, [...(units.get(name) ?? []), ...files]);
  for (const path of entries) if (!path.endsWith(".d")) add(nameOf(path), [path]);
  for (const path of entries) if (path.endsWith(".d")) add(nameOf(path).slice(0, -2), inside(path).sort());
  return units;
}

function specifiersOf({ disk, settings }: Site, name: string, file: string): Record<string, string> {
  const { homeRoot, hostEnv } = settings;
  const stem = name.replace(/\.\w+$/, "");
  const [prefix = "", instance = ""] = stem.split("@");
  return {
    "%n": name,
    "%N": stem,
    "%p": prefix,
    "%i": instance,
    "%u": hostEnv.USER ?? "",
    "%Y": parentOf(disk.trace(file).real),
    "%E": hostEnv.XDG_CONFIG_HOME || `${homeRoot}/.config`,
    "%D": hostEnv.XDG_DATA_HOME || `${homeRoot}/.local/share`,
    "%S": hostEnv.XDG_STATE_HOME || `${homeRoot}/.local/state`,
    "%C": hostEnv.XDG_CACHE_HOME || `${homeRoot}/.cache`,
  };
}
