import { lstatSync, readdirSync } from "node:fs";
import { fsPath } from "../base/names.js";
import { parentOf } from "../base/paths.js";
import { homeName } from "../policy/site.js";
import { namesIn } from "../../features/undo/store/store.js";
import type { Chore, GcContext } from "./gc.js";
import { removeTree } from "./remove-tree.js";

/** The kept homes whose workspace is proved gone. A home that the audit log cannot tie to a workspace stays. */
export async function orphanedHomes({ stateDir, dryRun, liveRuns, loggedWorkspaces }: GcContext): Promise<Chore[]> {
  const names = namesIn(`${stateDir}/homes`);
  const gone = names.length > 0 ? (await loggedWorkspaces()).filter(isProvedGone) : [];
  return names.flatMap((name) => {
    const workspace = gone.find((each) => isHomeOf(name, each));
    if (!workspace) return [];
    const path = `${stateDir}/homes/${name}`;
    const collect = async (): ReturnType<Chore["collect"]> => {
      if (liveRuns().some((run) => run.workspace === workspace) || !isProvedGone(workspace)) return [];
      if (!dryRun) await removeTree(path);
      return [{ path, reason: `its workspace ${workspace} is gone` }];
    };
    return { kind: "home", path, collect };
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
    return (
      !isMountPlace &&
      !lstatSync(fsPath(workspace), { throwIfNoEntry: false }) &&
      readdirSync(fsPath(parent)).length > 0
    );
  } catch {
    return false;
  }
}
