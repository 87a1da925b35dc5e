import { isWithin } from "../../base/names.js";
import type { Disk } from "../disk.js";
import { from, nameOf, parentOf } from "../../base/paths.js";
import { readGitConfig } from "./config.js";

/** The path in a `.git`, `commondir` or `gitdir` file, as written but absolute. */
export function pointerText(disk: Disk, file: string): string | undefined {
  const text = disk
    .text(file)
    ?.replace(/^gitdir: /, "")
    .replace(/[\r\n]+$/, "");
  return text && !text.includes("\0") && text.length < 4096 ? from(parentOf(file), text) : undefined;
}

/** The real path that such a file points to. */
export function readPointer(disk: Disk, file: string): string | undefined {
  const path = pointerText(disk, file);
  return path && disk.trace(path).real;
}

/** A checkout's own git directory, and the one that it shares with its other worktrees. */
export function gitDirectoriesOf(disk: Disk, checkout: string): { own: string; common: string } {
  const own = readPointer(disk, `${checkout}/.git`) ?? disk.trace(`${checkout}/.git`).real;
  return { own, common: commonDirectoryOf(disk, own) };
}

/** The git directory with the objects and branches: this one, unless it is a linked worktree's. */
export function commonDirectoryOf(disk: Disk, own: string): string {
  return readPointer(disk, `${own}/commondir`) ?? own;
}

/**
 * The git directory outside a linked worktree or a submodule that commits there need to write. A run may have written the
 * `.git` file, so the proof has to lie in the directory itself: only who can already write there can make it point back.
 */
export function outerGitDirectory(disk: Disk, workspace: string): string | undefined {
  const dotGit = `${workspace}/.git`;
  const own = disk.stat(dotGit)?.isFile() ? readPointer(disk, dotGit) : undefined;
  if (!own || isWithin(own, workspace)) return undefined;
  const isRepository = (path: string): boolean =>
    !!disk.stat(`${path}/HEAD`) && !!disk.stat(`${path}/objects`)?.isDirectory();
  if (nameOf(parentOf(own)) === "worktrees" && disk.stat(`${own}/gitdir`)?.isFile()) {
    const common = parentOf(parentOf(own));
    // probe worktree-points-back: true
    const pointsBack = readPointer(disk, `${own}/gitdir`) === dotGit;
    return pointsBack && isRepository(common) ? common : undefined;
  }
  if (!own.includes("/.git/modules/") || !isRepository(own) || !disk.stat(`${own}/config`)?.isFile()) return undefined;
  const worktree = readGitConfig(disk, `${own}/config`).findLast(({ key }) => key === "core.worktree");
  return worktree && disk.trace(from(own, worktree.value)).real === workspace ? own : undefined;
}
