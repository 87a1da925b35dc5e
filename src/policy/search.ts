import { isWithin } from "../base/names.js";
import type { Grant } from "../contract/plan.js";
import type { Session } from "../helper/session.js";
import { walk, type Find, type WalkRoot } from "../helper/walk.js";
import { holdsToken, type GitSetting } from "./git/config.js";
import { checkForToken } from "./git/repositories.js";
import { warnOfTrackedSecrets } from "./git/tracked.js";
import { closeOtherNames } from "./links.js";
import { isWithinAny, nameOf, parentOf } from "../base/paths.js";
import { judgeName, liftMissing, loadLifter } from "./secret-names.js";
import { repositoriesAmong, startupPathsIn } from "./startup/trees.js";
import type { Survey } from "./survey-state.js";

/** With `only`, a directory that is not granted, of which only some entries matter. */
type Root = WalkRoot & { only?: (path: string) => boolean };

const SURVEYED_RULES = ["workspace", "writable", "home", "read-setting", "toolchain"];
/** The longest that one survey keeps the event loop to itself. */
const SLICE_MS = 4;

/** The second half of a survey: walks the user's granted trees, and makes holes of what it finds there. */
export async function searchGrants(
  survey: Survey,
  session: Session,
  grants: Grant[],
  global: GitSetting[],
): Promise<void> {
  const { settings, disk, holes, trees } = survey;
  const open = grants.filter(({ path }) => holes.around(path)?.kind !== "secret");
  const granted = open.filter(({ rule }) => SURVEYED_RULES.includes(rule));
  const roots = granted.filter(({ path }) => disk.stat(path)?.isDirectory()).map(rootFor);
  const closed = survey.unsearched.filter(({ kind, path }) => kind === "secret" && disk.stat(path)?.isDirectory());
  const avoid = [...roots, ...closed].map(({ path }) => path).concat(survey.runAreas);
  const [found, lifts] = await Promise.all([
    walk<Root>(session, [...roots, ...privateRoots(open), ...glances(survey, granted)], { avoid }),
    loadLifter(settings),
  ]);
  const finds = found.filter(({ root }) => !root.only);
  for (const find of found) if (find.type !== "blind" && find.root.only?.(find.path)) judgeName(survey, find, lifts);
  for (const { path, rule } of granted) {
    if (rule !== "read-setting" || holes.around(path)?.rule !== "secret-name") continue;
    survey.warn("NO_EFFECT", `read entry ${path} has a secret's name. If it is none, list it under notSecret.`);
  }

  await paced(finds, (find) => {
    if (find.type === "blind") closeBlind(survey, find);
    else if (find.root.mode === "private") holes.add({ path: find.path, kind: "secret", rule: "system-secret" });
    else judgeName(survey, find, lifts);
  });
  liftMissing(survey);
  if (settings.protectStartup) {
    await paced(startupPathsIn(survey, trees, finds, global), ({ path, rule }) =>
      survey.addFound(path, "protected", rule),
    );
  }
  const secrets = holes
    .list()
    .filter(({ kind, path }) => kind === "secret" && disk.stat(path)?.isSymbolicLink() === false)
    .map(({ path }) => path);
  const readable = finds.filter(({ path, root }) => root.mode === "names" && holes.around(path)?.kind !== "secret");
  await paced(repositoriesAmong(survey, readable), (repository) => {
    checkForToken(survey, repository);
    warnOfTrackedSecrets(survey, repository, secrets);
  });
  for (const { file } of global.filter(holdsToken)) survey.close(file, "git-token");
  await closeOtherNames(
    survey,
    session,
    granted.map(({ path }) => path),
  );
}

function rootFor({ path, rule }: Grant): WalkRoot {
  return { path, mode: rule === "toolchain" ? "toolchain-names" : "names" };
}

// A file that is granted by itself is in no walk, and a dotfile such as ~/.env may be a link into a granted tree.
function glances({ settings, disk }: Survey, granted: Grant[]): Root[] {
  const at = (path: string, only: Root["only"]): Root => ({ path, mode: "names", levels: 1, only });
  const files = granted.filter(({ path, rule }) => rule === "read-setting" && disk.stat(path)?.isFile());
  const { homeRoot, profile } = settings;
  return [
    ...files.map((file) => at(parentOf(file.path), (path) => path === file.path)),
    ...(profile === "project" ? [at(homeRoot, (path) => nameOf(path).startsWith("."))] : []),
  ];
}

// Without capabilities root still owns /etc, and could read what others cannot.
function privateRoots(grants: Grant[]): WalkRoot[] {
  if (process.geteuid?.() !== 0) return [];
  return grants.filter(({ path }) => isWithin(path, "/etc")).map(({ path }) => ({ path, mode: "private" }));
}

function closeBlind(survey: Survey, { path }: Find): void {
  survey.holes.add({ path, kind: "secret", rule: "unsurveyed" });
  if (!isWithinAny(path, survey.trees)) return;
  const remedy = "Make it readable, or less deep, if the run needs it.";
  survey.warn("UNSURVEYED", `${path} could not be searched for secrets, so it is closed. ${remedy}`);
}

async function paced<Item>(items: Item[], work: (item: Item) => void): Promise<void> {
  let until = Date.now() + SLICE_MS;
  for (const item of items) {
    work(item);
    if (Date.now() < until) continue;
    await new Promise((resolve) => setImmediate(resolve));
    until = Date.now() + SLICE_MS;
  }
}
