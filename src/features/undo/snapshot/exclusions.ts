import { createHash } from "node:crypto";
import { lstatSync, rmSync, writeFileSync } from "node:fs";
import { encodeName, fsPath, isWithin } from "../../../core/base/names.js";
import { isBelow, isWithinAny, outermost } from "../../../core/base/paths.js";
import type { LeftOutReason } from "../../../core/contract/changes.js";
import type { Plan } from "../../../core/contract/plan.js";
import type { Settings } from "../../../core/contract/settings.js";
import type { Exclusions, RunRecord } from "../store/records.js";
import { ignoredDirectories } from "./ignored.js";
import { lookAt, type Look, type Subject } from "./take.js";
import type { Snapshotter } from "./snapshotter.js";

/** Each costs two calls of git. In the others nothing counts as ignored. */
const MOST_CHECKOUTS = 50;

/** The user's trees that a plan lets a run write, the workspace first if it is one of them. */
export function writableTrees({ grants, workspace }: Plan): string[] {
  const trees = grants.filter(({ access, own }) => access === "write" && !own).map(({ path }) => path);
  const directories = trees.filter((path) => lstatSync(fsPath(path), { throwIfNoEntry: false })?.isDirectory());
  return [...new Set([...directories.filter((path) => path === workspace), ...directories])];
}

/** What to save for a plan, before git has been asked what it ignores. */
export function subjectFor(plan: Plan, { notSecret, homeRoot, stateDir }: Settings): Subject {
  const roots = outermost(writableTrees(plan));
  const isInside = (path: string): boolean => roots.some((root) => isBelow(path, root));
  const inside = plan.holes.filter(({ path }) => isInside(path));
  const outside = plan.holes.filter(({ path, kind }) => kind === "secret" && !isInside(path));
  const has = (path: string): boolean => lstatSync(fsPath(path), { throwIfNoEntry: false }) !== undefined;
  const exclusions: Exclusions = {
    paths: Object.fromEntries(inside.map(({ path, kind }) => [path, kind])),
    identities: {},
    outerSecrets: outside.map(({ path }) => path).filter((path) => isWithin(path, homeRoot) && path !== stateDir),
    notSecret,
    lifted: plan.lifted.filter(isInside).sort(),
  };
  const gitRoots = roots.filter((root) => root !== plan.workspace && has(`${root}/HEAD`) && has(`${root}/objects`));
  return { roots, gitRoots, exclusions, newSinceMs: Infinity };
}

export function digestOfRules(userRules: string): string {
  return createHash("sha256").update(encodeName(userRules)).digest("hex");
}

export function ignoredIn({ paths }: Exclusions): string[] {
  return Object.keys(paths).filter((path) => paths[path] === "ignored");
}

/** Looks at the trees with git's ignored directories left out. git is not asked again while nothing has changed. */
export async function lookPastIgnored(
  tools: Snapshotter,
  subject: Subject,
  userRules: string,
  last: RunRecord | undefined,
): Promise<Look> {
  const lookWithout = (ignored: string[]): Promise<Look> => {
    const paths = Object.fromEntries(ignored.map((path): [string, LeftOutReason] => [path, "ignored"]));
    const exclusions = { ...subject.exclusions, paths: { ...paths, ...subject.exclusions.paths } };
    return lookAt(tools, { ...subject, exclusions });
  };
  let ignored = last ? ignoredIn(last.exclusions) : [];
  let look = last && (await lookWithout(ignored));
  const isAsBefore = (root: string): boolean =>
    last?.before.some(({ name, stamp }) => name === root && stamp === look?.stamps.get(root)) ?? false;
  if (look && last?.ignoreRules === digestOfRules(userRules) && subject.roots.every(isAsBefore)) return look;

  const rulesFile = `${tools.store.directory}/ignore`;
  // It is written anew each time, so whatever lies in its place can go.
  rmSync(rulesFile, { force: true, recursive: true });
  writeFileSync(rulesFile, encodeName(`${userRules}\n`), { mode: 0o600 });
  const answers = new Map<string, string[]>();
  const hasGit = (root: string): boolean => !!lstatSync(fsPath(`${root}/.git`), { throwIfNoEntry: false });
  for (let pending = subject.roots.filter(hasGit); ;) {
    for (const checkout of pending)
      answers.set(checkout, await ignoredDirectories(tools.git, checkout, { roots: subject.roots, rulesFile }));
    const now = [...answers.values()].flat();
    if (!look || now.join("\0") !== ignored.join("\0")) look = await lookWithout(now);
    ignored = now;
    const isNew = (checkout: string): boolean => !answers.has(checkout) && !isWithinAny(checkout, subject.gitRoots);
    pending = look.checkouts.filter(isNew).slice(0, Math.max(0, MOST_CHECKOUTS - answers.size));
    if (pending.length === 0) return look;
  }
}
