import { isReadable } from "../../../core/policy/grants.js";
import type { PlannedRun } from "../../../core/run/feature.js";
import { placesInHome } from "../../../core/run/home/granted.js";
import type { Holes } from "../../../core/policy/holes.js";
import type { Readable } from "../../../core/policy/plan-hooks.js";
import type { RuleName } from "../../../core/policy/rules.js";
import type { Site } from "../../../core/policy/site.js";
import { grantable, programPaths } from "../../../core/policy/toolchains.js";

/** Collects the files and directories that the user's settings name, so that the run can read them. */
export class NamedPaths {
  readonly readable: Readable[] = [];
  /** By the spelling in the setting, the real path. */
  readonly #spellings = new Map<string, string>();

  constructor(
    private readonly site: Site,
    private readonly holes: Holes,
    private readonly searchPath: string[],
    private readonly rule: RuleName,
  ) {}

  /** Gives the reason if something is there, and the run cannot have it. A directory counts only if it `mayBeDirectory`. */
  add(path: string, mayBeDirectory: boolean): string | undefined {
    const { site } = this;
    const { real, stats } = site.trustedTrace(path) ?? {};
    // probe inherit-files-only: stats?.isFile() || stats?.isDirectory()
    const isWanted = stats?.isFile() || (stats?.isDirectory() && mayBeDirectory);
    if (!real || !isWanted) return undefined;
    if (this.holes.isClosed(real)) return "names a closed path";
    if (!grantable(site, real)) return "names a directory that is too wide to open";
    this.readable.push({ path: real, rule: this.rule });
    this.#spellings.set(path, real);
    // Hooks are often links into a repository of dotfiles, and need their interpreters.
    const files = stats?.isFile() ? [path] : site.disk.list(real).map((name) => `${real}/${name}`);
    const programs = files.flatMap((file) => programPaths(site, file, this.searchPath));
    this.readable.push(...programs.map((program) => ({ path: program, rule: "toolchain" as const })));
    return undefined;
  }

  /** A command finds `~/NAME` also if that is a link to somewhere else. */
  linkSpellings({ home, policy }: PlannedRun): void {
    for (const [spelt, target] of this.#spellings) {
      if (spelt === target || !isReadable(policy, target) || /\/\.{0,2}(?:\/|$)/.test(spelt)) continue;
      for (const path of placesInHome(this.site, spelt)) home.link({ path, target });
    }
  }
}
