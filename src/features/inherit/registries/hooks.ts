// What a start runs of the package managers' part. The parsers are loaded only for a user who has such settings.
import type { Holes } from "../../../core/policy/holes.js";
import type { Readable } from "../../../core/policy/plan-hooks.js";
import type { Site } from "../../../core/policy/site.js";
import type { PlannedRun } from "../../../core/run/feature.js";
import { leftOutWarning } from "../shared/left-out.js";
import type { PackageManager } from "../shared/schema.js";
import type { Context } from "./carry.js";
import type { Registries } from "./home.js";
import { addDownloadsToMaven } from "./maven.js";
import { isDeeperInProject, registrySources, usersVariables, whyNotCopied, type RegistrySources } from "./sources.js";

/** The files and directories that the settings name. */
export async function namedByTools(context: Context): Promise<Readable[]> {
  const { site, holes, data, named } = context;
  const sources = site.settings.inherit.includes("registries") ? registrySources(site, holes, data.registries) : [];
  if (sources.length > 0) {
    const { carryRegistries } = await import("./carry.js");
    await carryRegistries(context, sources);
  }
  await gitVariables(context);
  return named.readable;
}

export async function prepareTools(
  run: PlannedRun,
  context: Context,
): Promise<Registries & { sources: RegistrySources[] }> {
  const { site, holes, data } = context;
  // Without a network no registry can be mistaken for another.
  const matters = site.settings.inherit.includes("registries") || run.plan.network.mode !== "none";
  const sources = matters ? registrySources(site, holes, data.registries) : [];
  const hadCopy = data.registries.some(({ files = [] }) =>
    files.some((copy) => run.home.textBefore(copy) !== undefined),
  );
  let registries: Registries = { env: {}, warnings: [] };
  if (sources.length > 0 || hadCopy) {
    const { inheritRegistries } = await import("./home.js");
    registries = await inheritRegistries(run, context, sources);
  }
  if (site.disk.trace(`${site.settings.homeRoot}/.m2/repository`).stats) await addDownloadsToMaven(run.home);
  const git = await gitVariables(context);
  return { sources, env: { ...registries.env, ...git.env }, warnings: [...registries.warnings, ...git.warnings] };
}

/** The carried files that some program insists on reading in their own place, by their real paths. */
export function searchedFiles(site: Site, holes: Holes, all: RegistrySources[]): Map<string, PackageManager> {
  const sources = site.settings.inherit.includes("registries") ? all.filter(({ manager }) => manager.searchedBy) : [];
  return new Map(
    sources.flatMap(({ manager, files }) =>
      files
        .filter((file) => !whyNotCopied(site, holes, file.path) && !isDeeperInProject(site, manager, file))
        .map(({ path }) => [site.disk.trace(path).real, manager] as const),
    ),
  );
}

/** They are judged as a package manager's are. */
async function gitVariables(context: Context): Promise<Registries> {
  const { site, data } = context;
  const variables = site.settings.inherit.includes("git") ? usersVariables(site, data.git.variables.keys) : [];
  if (variables.length === 0) return { env: {}, warnings: [] };
  const { carryVariables } = await import("./carry.js");
  const leftOut: string[] = [];
  const env = carryVariables(context, variables, [], leftOut);
  return { env, warnings: leftOutWarning("git settings", leftOut, "See docs/inherit.md.") };
}
