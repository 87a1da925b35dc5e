import { lstatSync, readdirSync } from "node:fs";
import { sha256 } from "../base/digest.js";
import { fsPath } from "../base/names.js";
import { nameOf, parentOf } from "../base/paths.js";
import { identityAt, isSameDirectory, searchFor } from "../fs/directory-identity.js";
import { DAY_MS, entriesOf, isOlderThan, removal } from "./gc.js";
import { statePath, type Chore, type GcContext, type Kind } from "./kind.js";
import { allProjects, PROJECTS, type Project } from "./projects.js";

export const UNUSED_DAYS = 30;

/** A project, or a workspace of which only the path is known. */
type Owner = Pick<Project, "name" | "path"> & Partial<Project>;

/** The name of a kept HOME, from a project's name or a checkout's path. Homes that exist are found by it, so it must never change. */
export function homeName(workspace: string, agent: string | undefined): string {
  const digest = sha256(JSON.stringify([workspace, agent ?? null]));
  const readable = nameOf(workspace).replace(/[^\w.-]/g, "_");
  return [readable.slice(0, 32), ...(agent ? [agent] : []), digest.slice(0, 24)].join("-");
}

/**
 * The kept homes whose project is gone. One that is missing from its path may have been moved, so it is looked for, and
 * its homes stay for a while in any case. A home that nothing ties to a workspace stays.
 */
export async function orphanedHomes(context: GcContext, kind: Kind): Promise<Chore[]> {
  const { stateDir } = context;
  const homes = entriesOf(context, kind);
  if (homes.length === 0) return [];
  const projects = allProjects(stateDir);
  const logged = await context.loggedWorkspaces();
  const owners: Owner[] = [...projects, ...[...logged.keys()].map((path) => ({ name: path, path }))];
  const ownerOf = (home: string): Owner | undefined => owners.find(({ name }) => isHomeOf(nameOf(home), name));
  const isAbandoned = (home: string, { key, path }: Owner): boolean => {
    const hadNoRun =
      key === undefined
        ? Date.now() - (logged.get(path) ?? 0) > UNUSED_DAYS * DAY_MS
        : isOlderThan(statePath(stateDir, PROJECTS, key), UNUSED_DAYS);
    // probe missing-project-waited-for: true
    const isUnused = hadNoRun && isOlderThan(home, UNUSED_DAYS);
    return isUnused && !context.liveRuns().some((run) => run.workspace === path);
  };
  const chores: Chore[] = [];
  for (const home of homes) {
    const owner = ownerOf(home);
    if (!owner || !isAbandoned(home, owner) || !(await isGone(owner))) continue;
    const reason = `its workspace ${owner.path} is gone, and had no run for ${UNUSED_DAYS} days`;
    const collect: Chore["collect"] = async () =>
      isAbandoned(home, owner) ? removal(context, home, reason).collect() : [];
    chores.push({ path: home, collect });
  }
  return chores;
}

async function isGone({ path, identity }: Owner): Promise<boolean> {
  if (!identity) return isProvedGone(path);
  const there = identityAt(path);
  if (there ? isSameDirectory(identity, there, path) : !isProvedGone(path)) return false;
  // probe moved-project-looked-for: true
  return (await searchFor(identity, path)) === undefined;
}

/** The name is the workspace's, the agent's if there was one, and a digest of both. */
export function isHomeOf(name: string, workspace: string): boolean {
  const plain = homeName(workspace, undefined);
  const digestAt = plain.lastIndexOf("-");
  if (!name.startsWith(plain.slice(0, digestAt + 1))) return false;
  return name === plain || name === homeName(workspace, name.slice(digestAt + 1, name.lastIndexOf("-")));
}

/** A disk that is not mounted leaves a parent that is missing or empty, so only one with other things in it proves anything. */
function isProvedGone(workspace: string): boolean {
  try {
    const parent = parentOf(workspace);
    const isMountPlace = /^\/(?:mnt|media|run\/media|net)(?:\/[^/]+)?$/.test(parent);
    if (isMountPlace || lstatSync(fsPath(workspace), { throwIfNoEntry: false })) return false;
    // probe gc-needs-proof: true
    return readdirSync(fsPath(parent)).length > 0;
  } catch {
    return false;
  }
}
