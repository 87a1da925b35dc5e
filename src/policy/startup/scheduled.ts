import { isWithin } from "../../base/names.js";
import { pathsOf } from "../data.js";
import { childOf, from } from "../../base/paths.js";
import type { Survey } from "../survey-state.js";
import { commandsIn } from "./words.js";

const SCHEDULE = /^\s*(?:@\w+|(?:\S+\s+){4}\S+)\s+/;
const UNIT_SETTING = /^\s*(Exec\w+|WorkingDirectory|EnvironmentFile)\s*=\s*[-@+!:]*(.*)$/gm;

/** Protects the scripts and directories that the user's crontab and systemd units name. */
export function protectScheduled(survey: Survey, workspace: string | undefined, crontab: string): void {
  const { homeRoot } = survey.settings;
  const variables = new Map([["HOME", homeRoot]]);
  const protect = (path: string): void => {
    const { real, stats } = survey.disk.trace(path);
    // A job that merely works in the checkout does not take it from its owner. The scripts that it names are protected.
    if (isWithin(homeRoot, real) || (workspace && isWithin(workspace, real))) return;
    if (stats || !/\s/.test(path)) survey.protect(path, "startup-file");
  };
  const protectNamed = (line: string, start: string, depth = 0): void => {
    let directory = start;
    for (const words of commandsIn(line, variables)) {
      for (const word of words) {
        // As after `sh -c`.
        if (word && /\s/.test(word) && depth < 2) protectNamed(word, directory, depth + 1);
        const path = word && from(directory, word.replace(/^-[\w-]*=/, ""));
        if (path && (word.includes("/") || survey.disk.trace(path).stats?.isFile())) protect(path);
      }
      if (words[0] === "cd" && words[1]) protect((directory = from(directory, words[1])));
    }
  };

  for (const line of crontab.split("\n")) {
    const [, name, value = ""] = /^\s*(\w+)\s*=\s*["']?([^"']*)/.exec(line) ?? [];
    if (name === "PATH") for (const path of value.split(":")) protect(from(homeRoot, path));
    if (name)
      variables.set(
        name,
        value.replace(/^(~|\$HOME)/, () => homeRoot),
      );
    else if (!/^\s*#/.test(line)) protectNamed(line.replace(SCHEDULE, ""), homeRoot);
  }
  for (const unit of unitFiles(survey)) {
    survey.addFound(unit, "protected", "startup-file");
    const text = (survey.disk.text(unit) ?? "").replaceAll("\\\n", " ").replaceAll("%h", () => homeRoot);
    const settings = [...text.matchAll(UNIT_SETTING)];
    const directory = settings.findLast(([, name]) => name === "WorkingDirectory")?.[2]?.replace(/^~/, () => homeRoot);
    for (const [, , value = ""] of settings) protectNamed(value, from(homeRoot, directory?.trim() ?? "."));
  }
}

function unitFiles({ disk, settings, data }: Survey): string[] {
  const moved = settings.hostEnv.XDG_CONFIG_HOME;
  const directories = pathsOf(data.startup.unitDirectories).map((path) => childOf(settings.homeRoot, path));
  if (moved?.startsWith("/")) directories.push(`${moved}/systemd/user`);
  const inside = (directory: string): string[] =>
    disk.list(disk.trace(directory).real).map((name) => `${directory}/${name}`);
  return directories.flatMap(inside).flatMap((path) => (path.endsWith(".d") ? inside(path) : path));
}
