import picomatch from "picomatch";
import { isWithin } from "../../../core/base/names.js";
import { childOf, isWithinAny, nameOf, parentOf } from "../../../core/base/paths.js";
import type { CommandToPrepare } from "../../../core/contract/run.js";
import type { Settings } from "../../../core/contract/settings.js";
import { surveyAreas, type Areas } from "../../../core/policy/survey/areas.js";
import { loadPolicyData, namesMeaning } from "../../../core/policy/data.js";
import type { Trace } from "../../../core/policy/disk.js";

/** Which of the user's files an agent gets: the `inherit` section of its preset, whose schema explains the fields. */
export interface Inheritance {
  directory: string;
  directoryEnv: string;
  underVariable: string;
  settings: { paths: string[]; keys: string[]; except: string[]; own: string[] }[];
  files: { paths: string[]; guards?: boolean | undefined }[];
  outranking: { path: string; over: string }[];
  notCopied: { paths: string[]; reason: string }[];
}

/** The user's own files of one agent, and which of them may be copied. Paths are named as they are in a HOME. */
export class Sources {
  /** The agent's directory outside. */
  readonly directory: string;
  readonly areas: Areas;
  /** The real places of the allowlist's entries. */
  readonly #listed: string[];

  constructor(
    private readonly settings: Settings,
    private readonly data: Inheritance,
    private readonly hasSecretName: CommandToPrepare["hasSecretName"],
  ) {
    const moved = settings.hostEnv[data.directoryEnv];
    const relocated = moved?.startsWith("/") && moved.replace(/\/+$/, "") + data.underVariable;
    this.directory = relocated || childOf(settings.homeRoot, data.directory);
    this.areas = surveyAreas(settings, loadPolicyData(), { text: "" });
    const { disk } = this.areas.site;
    this.#listed = [...data.files, ...data.settings]
      .flatMap(({ paths }) => paths.flatMap((pattern) => this.matching(pattern)))
      .map((path) => childOf(disk.trace(parentOf(this.outside(path))).real, nameOf(path)));
  }

  outside(path: string): string {
    const { directory } = this.data;
    if (isWithin(path, directory)) return this.directory + path.slice(directory.length);
    return childOf(this.settings.homeRoot, path);
  }

  /** Those that exist. Only the last name of the pattern may have a `*`. */
  matching(pattern: string): string[] {
    const { disk } = this.areas.site;
    const names = disk.list(disk.trace(this.outside(parentOf(pattern))).real).sort();
    return names
      .filter((name) => picomatch.isMatch(name, nameOf(pattern)))
      .map((name) => `${parentOf(pattern)}/${name}`);
  }

  /** `own` are more files of the agent's that may be read, though they are closed to the run. */
  async whyNotCopied({ real, stats, links }: Trace, own: string[] = []): Promise<string | undefined> {
    const { site, holes } = this.areas;
    if (site.mayBeLeftByRun(real) || links.some((link) => site.mayBeLeftByRun(link.path)))
      return "it leads into a tree that runs can write";
    if (!stats) return "it is a link to nothing";
    const isListed = isWithinAny(real, this.#listed) || own.includes(real);
    const opened = [site.disk.trace(this.directory).real, ...own];
    // probe agent-link-to-closed: []
    const closing = holes.allAround(real).filter(({ kind }) => kind === "secret");
    if (closing.some(({ path, rule }) => !(isListed && rule === "credential" && opened.includes(path))))
      return "it leads into a closed place";
    if (isWithin(real, opened[0] as string) && !isListed) return "it leads into a closed place";
    if (isWithinAny(real, ["/proc", "/sys", "/dev"]) || isWithin(this.settings.homeRoot, real))
      return "it leads to a place that holds more than settings";
    if (stats.isDirectory()) {
      const isSecret = namesMeaning(site.data, "secretDirectory").includes(nameOf(real).toLowerCase());
      return isSecret ? "it has a secret's name" : undefined;
    }
    const names = [...links.filter((link) => link.final).map((link) => link.path), real].map(nameOf);
    // probe agent-secret-name: false
    if (await this.hasSecretName(names)) return "it has a secret's name";
    // A package store shares its files by hard links, but those are root's.
    if (stats.nlink > 1 && stats.uid !== 0) return "it has another hard link, which may be a secret's";
    return stats.isFile() ? undefined : "it is not a regular file";
  }
}
