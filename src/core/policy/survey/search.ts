import { isWithin } from "../../base/names.js";
import { isWithinAny, nameOf, outermost, parentOf } from "../../base/paths.js";
import type { Grant } from "../../contract/plan.js";
import type { Session } from "../../helper/session.js";
import type { Find, SmallFile, WalkRoot } from "../../helper/walk.js";
import { namesMeaning } from "../data.js";
import type { Holes } from "../holes.js";
import { isSearched } from "../rules.js";
import { namePatterns } from "../secret-names.js";
import type { Site } from "../site.js";

/** What the walk of the granted trees came upon. */
export interface Finds {
  /** In the granted trees: the entries whose name means something, and the directories that could not be read. */
  named: Find[];
  /** The same for single files that are granted, or may be linked to, outside those trees. */
  single: Find[];
  /** For root: what in /etc others cannot read. */
  private: Find[];
  /** The small files whose content is worth a look, in bounded number. */
  small: SmallFile[];
  /** The user's files that are granted by themselves. */
  grantedFiles: string[];
  /** All that is granted and searched. */
  roots: string[];
  /** When the walk began. */
  startMs: number;
}

/** With `only`, a directory that is not granted, of which only some entries matter. */
type Root = WalkRoot & { only?: (path: string) => boolean };

/** How many links deep a tree is followed into what the walk leaves out. */
const LINK_DEPTH_LIMIT = 8;

/** How many levels of a tree are searched for files whose content is worth a look. */
const SMALL_LEVELS = { written: 12, read: 5, toolchain: 2 };

/** Walks the user's granted trees in the helper. */
export async function searchGrants(site: Site, session: Session, holes: Holes, grants: Grant[]): Promise<Finds> {
  const { disk } = site;
  const open = grants.filter(({ path }) => !holes.isClosed(path));
  const searched = open.filter(({ rule }) => isSearched(rule));
  const roots = searched.filter(({ path }) => disk.stat(path)?.isDirectory()).map(rootFor);
  const closed = holes.all.filter(
    ({ kind, path, search }) => search && kind === "secret" && disk.stat(path)?.isDirectory(),
  );
  const avoid = [...roots, ...closed].map(({ path }) => path).concat(site.runAreas);

  session.addNames(namePatterns(site.data));
  const startMs = Date.now();
  const small: SmallFile[] = [];
  const allRoots = [...roots, ...privateRoots(open), ...singleFiles(site, searched)];
  const all = await session.walk<Root>(allRoots, { avoid, onSmallFile: (file) => small.push(file) });
  const inTrees = all.filter(({ root }) => !root.only && root.mode !== "private");
  const behindLinks = await searchBehindLinks(site, session, inTrees, avoid);
  return {
    // probe linked-directories-searched: without ...behindLinks
    named: [...inTrees, ...behindLinks].filter(({ type, flags }) => type === "blind" || flags !== 0),
    single: all.filter(({ type, path, root }) => type !== "blind" && root.only?.(path)),
    private: all.filter(({ root }) => root.mode === "private"),
    small,
    grantedFiles: searched.filter(({ path }) => disk.stat(path)?.isFile()).map(({ path }) => path),
    roots: searched.map(({ path }) => path),
    startMs,
  };
}

function rootFor({ path, access, rule }: Grant): WalkRoot {
  if (access === "write") return { path, mode: "names-and-links", smallLevels: SMALL_LEVELS.written };
  if (rule === "toolchain") return { path, mode: "toolchain-names", smallLevels: SMALL_LEVELS.toolchain };
  return { path, mode: "names", smallLevels: SMALL_LEVELS.read };
}

/**
 * A run can replace a directory with a link into its kept HOME, its checkout or a dependency tree, which no walk enters. What the user
 * then saves in that directory lands there, so such targets are walked too.
 */
async function searchBehindLinks(site: Site, session: Session, finds: Find[], avoid: string[]): Promise<Find[]> {
  const walked: string[] = [];
  let all: Find[] = [];
  let latest = finds;
  for (let round = 0; ; round++) {
    const targets = outermost(hiddenTargets(site, latest)).filter((path) => !walked.includes(path));
    const roots = targets.map((path): WalkRoot => ({ path, mode: "names-and-links" }));
    if (roots.length === 0) return all;
    if (round === LINK_DEPTH_LIMIT) return all.concat(roots.map(unreadDirectory));
    latest = await session.walk(roots, { avoid: [...avoid, ...walked] });
    walked.push(...targets);
    all = all.concat(latest);
  }
}

function hiddenTargets(site: Site, finds: Find[]): string[] {
  const skipped = [...namesMeaning(site.data, "skipped"), ...namesMeaning(site.data, "shallow")];
  const isSkippedIn = (tree: string, path: string): boolean =>
    isWithin(path, tree) &&
    path
      .slice(tree.length)
      .toLowerCase()
      .split("/")
      .some((name) => skipped.includes(name));
  return finds.flatMap(({ type, path, root }) => {
    if (type !== "link" || root.mode !== "names-and-links" || skipped.includes(nameOf(path))) return [];
    const { real, stats } = site.disk.trace(path);
    const isKept = isWithinAny(real, site.keptDirectories);
    const hidden = isKept || (!site.trees.includes(real) && site.trees.some((tree) => isSkippedIn(tree, real)));
    return stats?.isDirectory() && hidden ? real : [];
  });
}

function unreadDirectory(root: WalkRoot): Find {
  return { root, path: root.path, type: "blind", flags: 0, identity: "", links: 0 };
}

// A file that is granted by itself is in no walk, and a dotfile such as ~/.env may be a link into a granted tree.
function singleFiles({ settings, disk }: Site, searched: Grant[]): Root[] {
  const entriesOf = (path: string, only: Root["only"]): Root => ({ path, mode: "names", levels: 1, only });
  const files = searched.filter(
    ({ path, rule }) => ["read-setting", "git-setting", "tool-setting"].includes(rule) && disk.stat(path)?.isFile(),
  );
  const { homeRoot, traits } = settings;
  // probe secret-dotfiles-found: false
  const isDotfile = (path: string): boolean => nameOf(path).startsWith(".");
  return [
    ...files.map((file) => entriesOf(parentOf(file.path), (path) => path === file.path)),
    ...(traits.usersWorkspace ? [entriesOf(homeRoot, isDotfile)] : []),
  ];
}

// Without capabilities root still owns /etc, and could read what others cannot.
function privateRoots(grants: Grant[]): WalkRoot[] {
  // probe private-etc-closed: true
  if (process.geteuid?.() !== 0) return [];
  return grants.filter(({ path }) => isWithin(path, "/etc")).map(({ path }) => ({ path, mode: "private" }));
}
