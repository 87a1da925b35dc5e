import { lstatSync, type Stats } from "node:fs";
import { fsPath } from "../../base/names.js";
import { parentOf } from "../../base/paths.js";
import { readLink } from "../../fs/read.js";
import type { Policy } from "../../policy/policy.js";
import type { HomeWriter } from "./writer.js";

/** Shows a file or a directory of the user's in the run's HOME. Where the run has that directory too, the two are joined. */
export interface Link {
  path: string;
  target: string;
  /** The directory is the run's own, with a link for each entry, so that the run can add to it. */
  byEntry?: boolean;
  /** What of the run's own is kept aside to make room. Without this, the run's own stays, and hides the user's. */
  displaces?: "files" | "all";
}

/** Every tool writes in these, so they stay the run's own. */
const COMMON = [".cache", ".config", ".local", ".local/share", ".local/state"];

/** The symlinks to make, none of which lies beneath another, or at or above one of `files`. Of two for one path, the first counts. */
export function singleLinks({ site: { disk }, holes }: Policy, home: string, links: Link[], files: string[]): Link[] {
  const wide = links.filter(({ displaces }) => displaces);
  const needed = links.filter((link) => !isShownBy(wide, link));
  const direct = new Set(needed.map(({ path }) => path));
  const ways = new Set(COMMON);
  for (const path of [...files, ...direct]) {
    for (let above = parentOf(`/${path}`); above !== "/"; above = parentOf(above)) ways.add(above.slice(1));
  }
  const taken = new Set(files);

  const single = (link: Link): Link[] => {
    const { path, target, byEntry, displaces } = link;
    if (taken.has(path) || holes.isClosed(target)) return [];
    taken.add(path);
    const isJoined = byEntry || ways.has(path) || (displaces !== "all" && isOwnDirectory(home, path));
    // A link among the user's files could lead to a closed directory, whose names are not to be shown.
    if (!isJoined || !disk.stat(target)?.isDirectory()) return ways.has(path) ? [] : [link];
    const names = disk.list(target).filter((name) => !direct.has(`${path}/${name}`));
    return names.flatMap((name) =>
      single({ path: `${path}/${name}`, target: `${target}/${name}`, ...(displaces && { displaces }) }),
    );
  };
  return needed.flatMap(single);
}

export function placeLink(writer: HomeWriter, { path, target, displaces }: Link): void {
  if (targetOf(writer.path, path) === target) return;
  // An earlier start may have made it, for links that have gone since.
  if (displaces === "all") writer.removeIfEmpty(path);
  if (writer.read(path)) {
    if (!displaces) return;
    writer.moveAside(path);
  }
  writer.link(path, target);
}

/** A link on the way is followed. That is quick, and all that comes of it is a comparison. */
export function targetOf(home: string, path: string): string | undefined {
  return readLink(`${home}/${path}`);
}

/** Whether the link of a directory above it leads to the same place. */
function isShownBy(links: Link[], { path, target }: Link): boolean {
  const shows = (above: Link): boolean =>
    path.startsWith(`${above.path}/`) && target === above.target + path.slice(above.path.length);
  return links.some(shows);
}

/** Not one that is reached through a link, which an earlier start may have made. */
function isOwnDirectory(home: string, path: string): boolean {
  const names = path.split("/");
  return names.every((_, depth) => statOf(`${home}/${names.slice(0, depth + 1).join("/")}`)?.isDirectory());
}

function statOf(path: string): Stats | undefined {
  try {
    return lstatSync(fsPath(path), { throwIfNoEntry: false });
  } catch {
    return undefined;
  }
}
