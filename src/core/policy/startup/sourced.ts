import { childOf, from } from "../../base/paths.js";
import { pathsOf } from "../data.js";
import { join, protectFound, type Found } from "../found.js";
import { Variables } from "../readers/shell-variables.js";
import { forEachSourced } from "../readers/sourcing.js";
import type { Site } from "../site.js";
import { TOO_INVOLVED, unreadWarning, WholeTexts } from "../whole-text.js";
import { matchesOf } from "./wildcards.js";

const PATH_LIMIT = 4096;

/** Protects the shells' start-up files and all that they source. They are read, never run. */
export function sourcedFiles(site: Site): Found {
  const { homeRoot, hostEnv } = site.settings;
  const variables = new Variables({ ...hostEnv, HOME: homeRoot });
  const seen = new Set<string>();
  const found: Found[] = [];
  const unread: string[] = [];

  // Each start-up file has limits of its own, so that what one of them sources cannot crowd out the others.
  const followFrom = (first: string): void => {
    const texts = new WholeTexts(site.disk);
    let count = 0;
    const follow = (pattern: string): void => {
      count++;
      if (count > PATH_LIMIT) return;
      const matches = matchesOf(site, from(homeRoot, pattern));
      count += matches.paths.length;
      found.push(matches.found, ...matches.paths.map((path) => protectFound(site, path, "startup-file")));
      if (!matches.complete) texts.note(pattern, TOO_INVOLVED);
      matches.paths.forEach(read);
    };
    const read = (path: string): void => {
      const { real, stats } = site.disk.trace(path);
      if (!stats || seen.has(real)) return;
      seen.add(real);
      const isComplete = forEachSourced(texts.read(path), variables, follow);
      if (!isComplete || variables.exhausted) texts.note(path, TOO_INVOLVED);
    };
    follow(first);
    if (count > PATH_LIMIT) texts.note(first, "sources too many files");
    unread.push(...texts.unread);
  };

  for (const name of pathsOf(site.data.startup.shellFiles)) {
    const moved = name.startsWith(".z") ? variables.get("ZDOTDIR") : [];
    for (const directory of [homeRoot, ...moved]) followFrom(childOf(directory, name));
  }
  return join([...found, unreadWarning(unread, "what the shell sources")]);
}
