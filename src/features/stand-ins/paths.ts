import { readWithoutLinks } from "../../core/fs/read.js";
import { NAME } from "../../core/helper/walk.js";
import { isReadable } from "../../core/policy/grants.js";
import type { Survey } from "../../core/policy/plan-hooks.js";
import type { Policy } from "../../core/policy/policy.js";

/** The closed files in whose place a run may get a stand-in. The broker also knows a dotenv file by its name. */
export interface StandIns {
  /** The dotenv files that the survey found, and the links with such a name. */
  dotenvNames: Set<string>;
  /** Where those links lead. */
  linked: string[];
  /** What a repository's config includes and the run may not read. git gives up at an error there. */
  gitIncludes: string[];
  templates: Template[];
}

/** A file such as `.env.example`, as it was when the run began. */
export interface Template {
  path: string;
  bytes: Buffer | undefined;
  /** Those of its values that count, once a stand-in has needed them. */
  values?: Promise<Map<string, string>>;
}

const MOST_TEMPLATES = 256;
const LARGEST_TEMPLATE = 65_536;

export function standInsFor(policy: Policy, { named, gitIncludes }: Survey): StandIns {
  const { disk, settings } = policy.site;
  const dotenv = settings.dotenv === "closed" ? [] : named.filter(({ flags }) => flags & NAME.dotenv);
  const links = dotenv.filter(({ type }) => type === "link").map(({ path }) => path);
  const realFiles = (paths: string[]): string[] =>
    paths.map((path) => disk.trace(path)).flatMap(({ real, stats }) => (stats?.isFile() ? real : []));
  const templates = settings.dotenv === "closed" ? [] : policy.templates.slice(0, MOST_TEMPLATES);
  return {
    templates: templates.map((path) => ({ path, bytes: readWithoutLinks(path, LARGEST_TEMPLATE) })),
    dotenvNames: new Set(dotenv.map(({ path }) => path)),
    linked: realFiles(links).filter((path) => policy.holes.isClosed(path)),
    gitIncludes: realFiles(gitIncludes).filter((path) => !isReadable(policy, path)),
  };
}
