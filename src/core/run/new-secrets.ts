import { appendFileSync, readdirSync } from "node:fs";
import { encodeName, fsPath } from "../base/names.js";
import { ignorePatterns } from "../../features/inherit/git/defaults.js";
import type { Site } from "../policy/site.js";

/** Has git in the cage ignore the secrets that appeared during the run, as it does those that were there at its start. */
export function ignoreNewSecrets(site: Site, sealed: string, paths: string[]): void {
  const lines = ignorePatterns(site, paths).map((pattern) => `${pattern}\n`);
  // There is one for each ignore file that the user's config names.
  for (const name of readdirSync(fsPath(sealed)).filter((each) => each.startsWith("gitignore")))
    appendFileSync(fsPath(`${sealed}/${name}`), encodeName(lines.join("")));
}
