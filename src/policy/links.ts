import type { Hole, Identity } from "../contract/plan.js";
import type { Session } from "../helper/session.js";
import { walk, type Find, type WalkRoot } from "../helper/walk.js";
import { isWithinAny, outermost, parentOf } from "../base/paths.js";
import type { Survey } from "./survey-state.js";

type HoleRoot = WalkRoot & { hole: Hole; large: boolean };
type Named = Map<Identity, Hole>;

/** Enough for `firefox/PROFILE/logins.json`. */
const LARGE_LEVELS = 3;
/** A walk with any bound skips dependency trees, which only a secret directory need not. */
const PROTECTED_LEVELS = 64;
const ROUND_LIMIT = 8;

/** A hole is a name and an inode: closes the targets of links inside holes, and their files' other names in `granted`. */
export async function closeOtherNames(survey: Survey, session: Session, granted: string[]): Promise<void> {
  const named: Named = new Map();
  const avoid = survey.runAreas;
  for (let round = 0; round < ROUND_LIMIT && survey.unsearched.length > 0; round++) {
    for (const find of await walk(session, takeUnsearched(survey, named), { avoid })) {
      const { hole, large } = find.root;
      if (find.type === "file") remember(named, find.identity, { ...hole, path: find.path });
      if (find.type === "link" && (!large || isTopLevelFile(survey, find)))
        survey.addFound(find.path, hole.kind, hole.rule);
    }
  }
  if (named.size === 0) return;
  const holes = [...named.values()];
  const trees = holes.some(({ kind }) => kind === "secret") ? granted : survey.trees;
  const roots = outermost(trees).map((path): WalkRoot => ({ path, mode: "twins" }));
  const files = trees.filter((path) => survey.disk.stat(path)?.isFile());
  const finds = await walk(session, roots, { avoid, twins: holes.map(({ path }) => path) });
  for (const { path, identity } of [
    ...finds,
    ...files.map((path) => ({ path, identity: survey.disk.identity(path) ?? "" })),
  ]) {
    const twin = named.get(identity);
    if (twin) survey.holes.add({ ...twin, path });
  }
  for (const { path, type } of finds)
    if (type === "blind") survey.holes.add({ path, kind: "secret", rule: "unsurveyed" });
}

function takeUnsearched(survey: Survey, named: Named): HoleRoot[] {
  return survey.unsearched.splice(0).flatMap(({ large = false, unwalked, ...hole }): HoleRoot | [] => {
    const stats = survey.disk.stat(hole.path);
    if (stats?.isFile() && stats.nlink > 1) remember(named, survey.disk.identity(hole.path) ?? "", hole);
    // Protected directories outside, such as a package store, share their files with projects on purpose.
    const searched =
      stats?.isDirectory() && !unwalked && (hole.kind === "secret" || isWithinAny(hole.path, survey.trees));
    const levels = large ? LARGE_LEVELS : hole.kind === "secret" ? 0 : PROTECTED_LEVELS;
    return searched ? { path: hole.path, mode: "links", levels, hole, large } : [];
  });
}

function remember(named: Named, identity: Identity, hole: Hole): void {
  if (named.get(identity)?.kind !== "secret") named.set(identity, hole);
}

// Deeper in an agent's state or a browser's profile, links lead to programs and projects, not to logins.
function isTopLevelFile({ disk }: Survey, { path, root }: Find): boolean {
  const { stats } = disk.trace(path);
  return parentOf(path) === root.path && stats?.isFile() === true && !(stats.mode & 0o111);
}
