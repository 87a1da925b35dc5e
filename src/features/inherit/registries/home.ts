import type { Warning } from "../../../core/contract/errors.js";
import type { PlannedRun } from "../../../core/run/feature.js";
import type { Merge } from "../../../core/run/home/home.js";
import { parseOrNothing, type Format } from "../formats/format.js";
import { changesIn, isEmpty, isSame, merged, type Table } from "../formats/table.js";
import { leftOutWarning } from "../shared/left-out.js";
import type { PackageManager } from "../shared/schema.js";
import { carryRegistries, tableFormatOf, type Carried, type Context } from "./carry.js";
import type { RegistrySources } from "./sources.js";

export interface Registries {
  env: Record<string, string>;
  warnings: Warning[];
}

/** Kept homes may have runcage's part of a file between two such lines. */
const MARKED_PART = /^# From your settings outside the cage\. [^]*?^# End of what runcage writes\.\n/m;
const KIND = "package managers' settings";

/**
 * What came from a file goes into the same file in the run's HOME, and what came from a variable stays one, so that
 * each has the rank against a project's own config that it has outside.
 */
export async function inheritRegistries(
  run: PlannedRun,
  context: Context,
  sources: RegistrySources[],
): Promise<Registries> {
  const carried = await carryRegistries(context, sources);
  const inherits = context.site.settings.inherit.includes("registries");
  for (const manager of context.data.registries) {
    const found = sources.find((each) => each.manager === manager)?.files.map(({ copy }) => copy) ?? [];
    const placed = (manager.files ?? []).filter((copy) => run.home.textBefore(copy) !== undefined);
    for (const copy of new Set([...found, ...placed]))
      await placeCopy(run, manager, copy, inherits ? (carried.files.get(copy) ?? "") : "");
  }
  if (!inherits) return { env: {}, warnings: run.plan.network.mode === "none" ? [] : notInherited(carried, sources) };
  const pointers = Object.entries(carried.pointers).map(([name, copy]) => [name, `${run.directories.home}/${copy}`]);
  return {
    env: { ...carried.variables, ...(Object.fromEntries(pointers) as Record<string, string>) },
    warnings: leftOutWarning(KIND, carried.leftOut, "See docs/inherit.md."),
  };
}

async function placeCopy(run: PlannedRun, manager: PackageManager, copy: string, text: string): Promise<void> {
  const format = await tableFormatOf(manager);
  const merge = format && withOwnSettings(format);
  if (text) run.home.file(copy, text, merge);
  else if (merge) run.home.withdraw(copy, merge);
}

/** What a run has set in its copy stays, unless the user's file has a say on it. */
function withOwnSettings(format: Format): Merge {
  const parse = (text: string): Table | undefined => parseOrNothing(format, Buffer.from(text));
  return ({ present, before, text }) => {
    const [found, old, users] = [parse(present.replace(MARKED_PART, "")), parse(before), parse(text)];
    if (!found || !users) return undefined;
    const wanted = merged(changesIn(found, old ?? {}), users, "replace");
    if (isSame(wanted, parse(present))) return present;
    return isEmpty(wanted) ? "" : format.print(wanted);
  };
}

/** Without a private registry's address, the tool asks the public one. */
function notInherited({ files, variables }: Carried, sources: RegistrySources[]): Warning[] {
  const hasAddress = (text: string | undefined): boolean => /https?:\/\//.test(text ?? "");
  const origins = sources.flatMap((source) => [
    ...source.files.filter(({ copy }) => hasAddress(files.get(copy))).map(({ path }) => path),
    ...Object.keys(variables).filter((name) => hasAddress(variables[name])),
  ]);
  const causes = origins.map((origin) => `${origin} is not inherited without "registries" in \`inherit\``);
  return leftOutWarning(KIND, causes, "Packages meant for a private registry may be looked up in the public one.");
}
