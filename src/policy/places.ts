import { createHash } from "node:crypto";
import { isWithin } from "../base/names.js";
import type { Grant } from "../contract/plan.js";
import type { RunDirectories } from "../contract/run.js";
import type { Areas } from "./areas.js";
import { nameOf } from "../base/paths.js";

/** Where one run works. Nothing is made here. */
export interface Places {
  directories: RunDirectories;
  /** The directories that exist for this run alone, each with the names to make in it. */
  claims: { path: string; names: string[] }[];
  grants: Grant[];
  cwd: string;
}

/** With `shortTmp`, TMPDIR lies in /tmp: a Unix socket's whole path must fit in 107 bytes. */
export function placesFor({ survey, workspace }: Areas, id: string, extra: string[], shortTmp: boolean): Places {
  const { settings } = survey;
  const [root, inTmp] = [`${survey.workspaceRoot}/run-${id}`, `${survey.tmpRoot}/run-${id}`];
  const directories: RunDirectories = {
    root,
    workspace: workspace ?? `${root}/workspace`,
    home: workspace ? `${survey.stateDir}/homes/${homeName(workspace, settings.agent)}` : `${root}/home`,
    tmp: `${shortTmp ? inTmp : root}/tmp`,
    sealed: `${root}/sealed`,
  };
  const names = [...(workspace ? [] : ["workspace", "home"]), ...(shortTmp ? [] : ["tmp"]), "sealed", ...extra];
  const own = (path: string, access: Grant["access"], rule: string): Grant => ({ path, access, rule, own: true });
  return {
    directories,
    claims: [{ path: root, names }, ...(shortTmp ? [{ path: inTmp, names: ["tmp"] }] : [])],
    grants: [
      ...(workspace ? [] : [own(directories.workspace, "write", "workspace")]),
      own(directories.home, "write", "private-home"),
      ...[directories.tmp, ...extra.map((name) => `${root}/${name}`)].map((path) =>
        own(path, "write", "run-directory"),
      ),
      own(directories.sealed, "read", "run-directory"),
    ],
    cwd: workspace && isWithin(settings.cwd, workspace) ? settings.cwd : directories.workspace,
  };
}

function homeName(workspace: string, agent: string | undefined): string {
  const digest = createHash("sha256")
    .update(JSON.stringify([workspace, agent ?? null]))
    .digest("hex");
  return [
    nameOf(workspace)
      .replace(/[^\w.-]/g, "_")
      .slice(0, 32),
    ...(agent ? [agent] : []),
    digest.slice(0, 24),
  ].join("-");
}
