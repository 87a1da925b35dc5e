import { pathsOf } from "../data.js";
import { childOf, from, parentOf } from "../../base/paths.js";
import { join, protect, protectFound, warning, type Found } from "../found.js";
import type { Site } from "../site.js";
import { commandsIn } from "./words.js";

/** Lines that may source a file, or set a variable that names one. */
const RELEVANT = /^(?![ \t]*#).*?(?:(?:^|[\s;&|({\\])(?:source|\.|for|set)[ \t]|\w=["']?[~$/]).*/gm;
const KEYWORDS = new Set([
  "if",
  "then",
  "else",
  "elif",
  "do",
  "{",
  "!",
  "and",
  "or",
  "builtin",
  "command",
  "export",
  "local",
  "readonly",
  "declare",
  "typeset",
]);
const FILE_LIMIT = 256;

/** Protects the shells' start-up files and all that they source. They are read, never run. */
export function sourcedFiles(site: Site): Found {
  const { homeRoot, hostEnv } = site.settings;
  const variables = new Map(Object.entries(hostEnv)).set("HOME", homeRoot);
  const seen = new Set<string>();
  const found: Found[] = [];

  const follow = (pattern: string): void => {
    for (const path of matches(site, from(homeRoot, pattern), found)) {
      const { real } = site.disk.trace(path);
      found.push(protectFound(site, path, "startup-file"));
      if (seen.has(real) || seen.add(real).size > FILE_LIMIT) continue;
      for (const [line] of (site.disk.text(real) ?? "").replaceAll("\\\n", "").matchAll(RELEVANT)) read(line);
    }
  };
  const read = (line: string): void => {
    // Twice, since `X=dir; . "$X/file"` sets a variable and uses it on one line.
    for (const words of commandsIn(line, variables)) assign(words, variables);
    for (const words of commandsIn(line, variables)) {
      const [command, ...args] = withoutKeywords(words);
      if ((command === "." || command === "source") && args[0]) args[0].split("\n").forEach(follow);
    }
  };

  for (const path of pathsOf(site.data.startup.shellFiles)) {
    follow(path);
    const moved = path.startsWith(".z") ? variables.get("ZDOTDIR") : undefined;
    if (moved) follow(childOf(moved, path));
  }
  if (seen.size > FILE_LIMIT) {
    const remedy = "List any that lie in a writable tree under `protect`.";
    found.push(
      warning(
        "STARTUP_UNREAD",
        `The shell's start-up files source over ${FILE_LIMIT} others, and the rest were not followed. ${remedy}`,
      ),
    );
  }
  return join(found);
}

function withoutKeywords(words: (string | undefined)[]): (string | undefined)[] {
  return words.slice(
    Math.max(
      0,
      words.findIndex((word) => !KEYWORDS.has(word ?? "")),
    ),
  );
}

// A loop's variable takes all its values at once, one a line.
function assign(words: (string | undefined)[], variables: Map<string, string>): void {
  const [command, name, , ...values] = withoutKeywords(words);
  if (command === "for" && name) variables.set(name, values.filter(Boolean).join("\n"));
  for (const word of words) {
    const [, key, value] = /^(\w+)=(.*)$/.exec(word ?? "") ?? [];
    if (key && key !== "HOME" && value) variables.set(key, value);
  }
}

/** Any new file in a wildcard's directory would be sourced, so the directory is protected too. */
function matches(site: Site, pattern: string, found: Found[]): string[] {
  const wildcard = pattern.search(/[*?[]/);
  if (wildcard < 0) return [pattern];
  const directory = parentOf(pattern.slice(0, wildcard + 1));
  const [glob = "", ...rest] = pattern.slice(pattern.lastIndexOf("/", wildcard) + 1).split("/");
  const [start, ending] = [glob.replace(/[*?[].*/, ""), glob.replace(/^.*[*?\]]/, "")];
  const { real } = site.disk.trace(directory);
  if (site.trees.includes(real)) found.push(protect(site, directory, "startup-file"));
  else if (real !== site.settings.homeRoot) found.push(protectFound(site, directory, "startup-file"));
  return site.disk
    .list(real)
    .filter((name) => name.startsWith(start) && name.endsWith(ending))
    .flatMap((name) => {
      const path = childOf(directory, name);
      if (rest.length === 0) return path;
      return site.disk.trace(path).stats?.isDirectory() ? matches(site, [path, ...rest].join("/"), found) : [];
    });
}
