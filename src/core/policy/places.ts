import { isWithin } from "../base/names.js";
import type { Grant } from "../contract/plan.js";
import type { RunDirectories } from "../contract/run.js";
import type { RuleName } from "./rules.js";
import type { Site } from "./site.js";

/** Where one run works. Nothing is made here. */
export interface Places {
  directories: RunDirectories;
  /** The directories that exist for this run alone, each with the names to make in it. */
  claims: { path: string; names: string[] }[];
  grants: Grant[];
  /** Closed to the command. The broker answers some opens with a file from here, by `redirect_open`. */
  privateDirectory: string;
  cwd: string;
}

/** With `shortTmp`, TMPDIR lies in /tmp: a Unix socket's whole path must fit in 107 bytes. */
export function placesFor(site: Site, id: string, extra: string[], shortTmp: boolean): Places {
  const { settings } = site;
  const { workspace, checkout } = site.roots;
  const lasting = workspace ?? checkout?.path;
  const [root, inTmp] = [`${site.workspaceRoot}/run-${id}`, `${site.tmpRoot}/run-${id}`];
  const directories: RunDirectories = {
    root,
    workspace: lasting ?? `${root}/workspace`,
    home: site.keptHome ?? `${root}/home`,
    tmp: `${shortTmp ? inTmp : root}/tmp`,
    sealed: `${root}/sealed`,
  };
  const names = [
    ...(lasting ? [] : ["workspace"]),
    ...(site.keptHome ? [] : ["home"]),
    ...(shortTmp ? [] : ["tmp"]),
    "sealed",
    ...extra,
  ];
  const own = (path: string, access: Grant["access"], rule: RuleName): Grant => ({ path, access, rule, own: true });
  return {
    directories,
    claims: [{ path: root, names: [...names, "private"] }, ...(shortTmp ? [{ path: inTmp, names: ["tmp"] }] : [])],
    grants: [
      ...(workspace ? [] : [own(directories.workspace, "write", "workspace")]),
      own(directories.home, "write", "private-home"),
      ...[directories.tmp, ...extra.map((name) => `${root}/${name}`)].map((path) =>
        own(path, "write", "run-directory"),
      ),
      {
        path: directories.sealed,
        // probe login-read-only: "write"
        access: "read",
        rule: "run-directory",
        own: true,
      },
    ],
    privateDirectory: `${root}/private`,
    cwd: workspace && isWithin(settings.cwd, workspace) ? settings.cwd : directories.workspace,
  };
}
