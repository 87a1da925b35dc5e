import { isWithin } from "../../base/names.js";
import { pathsOf } from "../data.js";
import { childOf, from } from "../../base/paths.js";
import { join, protect as protectPath, protectFound, warning, type Found } from "../found.js";
import type { Crontab } from "./crontab.js";
import type { Site } from "../site.js";
import { commandsIn } from "./words.js";

const SCHEDULE = /^\s*(?:@\w+|(?:\S+\s+){4}\S+)\s+/;
const UNIT_SETTING = /^\s*(Exec\w+|WorkingDirectory|EnvironmentFile)\s*=\s*[-@+!:]*(.*)$/gm;

/** Protects the scripts and directories that the user's crontab and systemd units name. */
export function scheduledFiles(site: Site, crontab: Crontab): Found {
  const { workspace } = site.roots;
  const found: Found[] = [];
  const { homeRoot } = site.settings;
  const variables = new Map([["HOME", homeRoot]]);
  const protect = (path: string): void => {
    const { real, stats } = site.disk.trace(path);
    // A job that merely works in the checkout does not take it from its owner. The scripts that it names are protected.
    if (isWithin(homeRoot, real) || (workspace && isWithin(workspace, real))) return;
    if (stats || !/\s/.test(path)) found.push(protectPath(site, path, "startup-file"));
  };
  const protectNamed = (line: string, start: string, depth = 0): void => {
    let directory = start;
    for (const words of commandsIn(line, variables)) {
      for (const word of words) {
        // As after `sh -c`.
        if (word && /\s/.test(word) && depth < 2) protectNamed(word, directory, depth + 1);
        const path = word && from(directory, word.replace(/^-[\w-]*=/, ""));
        if (path && (word.includes("/") || site.disk.trace(path).stats?.isFile())) protect(path);
      }
      if (words[0] === "cd" && words[1]) protect((directory = from(directory, words[1])));
    }
  };

  for (const line of ("text" in crontab ? crontab.text : "").split("\n")) {
    const [, name, value = ""] = /^\s*(\w+)\s*=\s*["']?([^"']*)/.exec(line) ?? [];
    if (name === "PATH") for (const path of value.split(":")) protect(from(homeRoot, path));
    if (name)
      variables.set(
        name,
        value.replace(/^(~|\$HOME)/, () => homeRoot),
      );
    else if (!/^\s*#/.test(line)) protectNamed(line.replace(SCHEDULE, ""), homeRoot);
  }
  for (const unit of unitFiles(site)) {
    found.push(protectFound(site, unit, "startup-file"));
    const text = (site.disk.text(unit) ?? "").replaceAll("\\\n", " ").replaceAll("%h", () => homeRoot);
    const settings = [...text.matchAll(UNIT_SETTING)];
    const directory = settings.findLast(([, name]) => name === "WorkingDirectory")?.[2]?.replace(/^~/, () => homeRoot);
    for (const [, , value = ""] of settings) protectNamed(value, from(homeRoot, directory?.trim() ?? "."));
  }
  if ("failure" in crontab) {
    const remedy = "List any script of it that lies in a writable tree under `protect`.";
    found.push(warning("CRONTAB_UNREADABLE", `The crontab could not be read (${crontab.failure}). ${remedy}`));
  }
  return join(found);
}

function unitFiles({ disk, settings, data }: Site): string[] {
  const moved = settings.hostEnv.XDG_CONFIG_HOME;
  const directories = pathsOf(data.startup.unitDirectories).map((path) => childOf(settings.homeRoot, path));
  if (moved?.startsWith("/")) directories.push(`${moved}/systemd/user`);
  const inside = (directory: string): string[] =>
    disk.list(disk.trace(directory).real).map((name) => `${directory}/${name}`);
  return directories.flatMap(inside).flatMap((path) => (path.endsWith(".d") ? inside(path) : path));
}
