// A project is a workspace of the user's, known by its directory and not by its path, so that it can be renamed or moved.
import { utimesSync } from "node:fs";
import { isDeepStrictEqual } from "node:util";
import { sha256 } from "../base/digest.js";
import { ignoring } from "../base/errors.js";
import { nameOf } from "../base/paths.js";
import {
  identityAt,
  isSameDirectory,
  isSameIdentity,
  type DirectoryIdentity,
  type FoundDirectory,
} from "../fs/directory-identity.js";
import { realPath } from "../fs/read.js";
import { entriesOf, leaveAlone } from "./gc.js";
import type { RecordKind } from "./kind.js";
import { Records } from "./records.js";
import { isNumber, isString, json, mapOf, objectWith } from "./schema.js";

export interface Project {
  /** The name of its record. */
  key: string;
  identity: FoundDirectory;
  /** What its homes are named after. It is `firstPath`, unless another project was there before. */
  name: string;
  firstPath: string;
  path: string;
  /** For each of its homes, by name: the path that the histories in it are filed under, if not `firstPath`. */
  filedUnder: Record<string, string>;
}

/** A record keeps its name from the next project at that path, so it stays. Its time is that of the last run. */
export const PROJECTS: RecordKind<Project> = {
  name: "project",
  path: "projects",
  key: /^\d+-[\d.]+(?:-[0-9a-f]{16})?$/,
  schema: json(
    objectWith({
      key: isString,
      identity: objectWith({ device: isString, inode: isString, bornMs: isNumber }),
      name: isString,
      firstPath: isString,
      path: isString,
      filedUnder: mapOf(isString),
    }),
  ),
  lifetime: "for good",
  sweep: leaveAlone,
};

/** The project whose directory is at this real path. It stores nothing. Undefined where only the path can be known. */
export function projectAt(stateDir: string, path: string): Project | undefined {
  const identity = identityAt(path);
  if (!identity) return undefined;
  const key = keyOf(identity);
  const known = readProject(stateDir, key);
  if (known?.path === path) return { ...known, identity };

  const all = allProjects(stateDir);
  const here = all.find((each) => each.path === path && isSameDirectory(each.identity, identity, path));
  if (here) return { ...here, identity };
  // probe moved-project-keeps-home: false
  if (known && hasMoved(known, identity)) return { ...known, path };
  // probe old-path-gets-no-home: false
  const isNameTaken = all.some(({ name }) => name === path);
  // A snapshot of a whole file system, or a second mount of it, has the same identities at other paths.
  const ownKey = known ? `${key}-${sha256(path).slice(0, 16)}` : key;
  const name = isNameTaken ? `${ownKey}:${path}` : path;
  return { key: ownKey, identity, name, firstPath: path, path, filedUnder: {} };
}

/** Records that a run has used it. */
export function saveProject(stateDir: string, project: Project): void {
  const records = new Records(stateDir, PROJECTS);
  if (!isDeepStrictEqual(records.read(project.key), project)) return records.write(project.key, project);
  const now = new Date();
  utimesSync(records.path(project.key), now, now);
}

/** Where that directory was at its last run, if it has had one. */
export function lastPathOf(stateDir: string, identity: DirectoryIdentity): string | undefined {
  return readProject(stateDir, keyOf(identity))?.path;
}

export function allProjects(stateDir: string): Project[] {
  // A run fails on a stateDir that cannot be used, with a better message than this could give.
  const paths = ignoring(["EACCES", "ENOTDIR", "ELOOP"], () => entriesOf({ stateDir }, PROJECTS)) ?? [];
  return paths.flatMap((path) => readProject(stateDir, nameOf(path)) ?? []);
}

function readProject(stateDir: string, key: string): Project | undefined {
  const project = new Records(stateDir, PROJECTS).examine(key).value;
  return project && { ...project, key };
}

function keyOf({ inode, bornMs }: DirectoryIdentity): string {
  return `${inode}-${bornMs}`;
}

/** A directory above the old path may have been moved, and left a link in its place. */
function hasMoved({ identity, path }: Project, now: FoundDirectory): boolean {
  const isStillThere = isSameIdentity(identity, identityAt(path)) && realPath(path) === path;
  return identity.device === now.device && !isStillThere;
}
