import { HostileTree } from "../../../core/fs/hostile-tree.js";
import type { Warning } from "../../../core/contract/errors.js";
import { leftOutWarning } from "../shared/left-out.js";
import type { PlannedRun } from "../../../core/run/feature.js";
import type { RegistrySources } from "./sources.js";

export interface Registries {
  env: Record<string, string>;
  warnings: Warning[];
}

const FIRST_LINE = "# From your settings outside the cage. runcage writes this part anew for each run.\n";
const LAST_LINE = "# End of what runcage writes.\n";
const REMEDY = "Packages meant for a private registry may be looked up in the public one. See docs/inherit.md.";

/**
 * Gives the run the user's registries. What came from a file goes into the same file in the run's HOME, and what came
 * from a variable stays one, so that each has the rank against a project's own config that it has outside.
 */
export async function inheritRegistries(run: PlannedRun, all: RegistrySources[]): Promise<Registries> {
  const { site } = run.policy;
  const { home } = run.directories;
  const { inherit } = site.settings;
  // Without a network no registry can be mistaken for another.
  const isWorthTelling = run.plan.network.mode !== "none";
  const registries: Registries = { env: {}, warnings: [] };
  const hasCopy = (copy: string | undefined): boolean =>
    !!copy && !!site.keptHome && !!site.disk.stat(`${home}/${copy}`);
  const matters = isWorthTelling || inherit.includes("registries");
  const sources = all.filter(
    ({ manager, files, variables }) => (matters && files.length + variables.length > 0) || hasCopy(manager.copy),
  );
  if (sources.length === 0) return registries;

  const { carryRegistries } = await import("./carry.js");
  const leftOut: string[] = [];
  for (const source of sources) {
    const { copy } = source.manager;
    const { text, appendable, variables, ...carried } = await carryRegistries(site, source);
    Object.assign(registries.env, variables);
    leftOut.push(...carried.leftOut);
    if (!copy || !(text || hasCopy(copy))) continue;
    if (!writeIntoHome(home, copy, text, appendable) && text)
      leftOut.push(`${home}/${copy} is in their way, so remove it`);
  }
  return { ...registries, warnings: isWorthTelling ? leftOutWarning("registries", leftOut, REMEDY) : [] };
}

/**
 * Puts `text` at the end of a file below the run's HOME, in place of what an earlier start put there, and keeps the rest.
 * False if something else is in the way.
 */
function writeIntoHome(home: string, file: string, text: string, appendable: boolean): boolean {
  let fits = false;
  try {
    new HostileTree(home).rewrite(file, (present) => {
      const own = withoutOurPart(present);
      fits = appendable || own.trim() === "";
      // The file is handled as Latin-1, which keeps every byte.
      const ours = FIRST_LINE + Buffer.from(text).toString("latin1") + LAST_LINE;
      return text && fits ? own.replace(/[^\n]$/, "$&\n") + ours : own;
    });
  } catch {
    return false;
  }
  return fits;
}

function withoutOurPart(text: string): string {
  const start = text.indexOf(FIRST_LINE);
  const end = text.indexOf(LAST_LINE, start);
  return start < 0 || end < 0 ? text : text.slice(0, start) + text.slice(end + LAST_LINE.length);
}
