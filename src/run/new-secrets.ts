import { appendFileSync } from "node:fs";
import { encodeName, fsPath } from "../base/names.js";
import { ignorePatterns } from "../policy/git/defaults.js";
import type { Site } from "../policy/site.js";

/** Has git in the cage ignore the secrets that appeared during the run, as it does those that were there at its start. */
export function ignoreNewSecrets(site: Site, sealed: string, paths: string[]): void {
  const lines = ignorePatterns(site, paths).map((pattern) => `${pattern}\n`);
  appendFileSync(fsPath(`${sealed}/gitignore`), encodeName(lines.join("")));
}
