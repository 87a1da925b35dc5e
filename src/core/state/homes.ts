import { createHash } from "node:crypto";
import { lstatSync, readdirSync } from "node:fs";
import { fsPath } from "../base/names.js";
import { nameOf, parentOf } from "../base/paths.js";
import { entriesOf, removal } from "./gc.js";
import type { Chore, GcContext, Kind } from "./kind.js";

/** The name of a kept HOME. Homes that exist are found by it, so it must never change. */
export function homeName(workspace: string, agent: string | undefined): string {
  const digest = createHash("sha256")
    .update(JSON.stringify([workspace, agent ?? null]))
    .digest("hex");
  const readable = nameOf(workspace).replace(/[^\w.-]/g, "_");
  return [readable.slice(0, 32), ...(agent ? [agent] : []), digest.slice(0, 24)].join("-");
}

/** The kept homes whose workspace is proved gone. A home that the audit log cannot tie to a workspace stays. */
export async function orphanedHomes(context: GcContext, kind: Kind): Promise<Chore[]> {
  const homes = entriesOf(context, kind);
  if (homes.length === 0) return [];
  const workspaces = await context.loggedWorkspaces();
  const gone = workspaces.filter(isProvedGone);
  return homes.flatMap((path) => {
    const workspace = gone.find((each) => isHomeOf(nameOf(path), each));
    if (!workspace) return [];
    const collect: Chore["collect"] = async () => {
      const isInUse = context.liveRuns().some((run) => run.workspace === workspace);
      if (isInUse || !isProvedGone(workspace)) return [];
      return removal(context, path, `its workspace ${workspace} is gone`).collect();
    };
    return { path, collect };
  });
}

/** The name is the workspace's, the agent's if there was one, and a digest of both. */
function isHomeOf(name: string, workspace: string): boolean {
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
