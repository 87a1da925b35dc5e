import { NAME, type Find } from "../../helper/walk.js";
import { pathsOf, type PolicyData } from "../data.js";
import type { GitSetting } from "../git/config.js";
import { gitStartupPaths, repositoryAt, type Repository, type StartupPath } from "../git/repositories.js";
import { childOf, isWithinAny, nameOf, parentOf } from "../../base/paths.js";
import type { Survey } from "../survey-state.js";

/** The first name of each listed path: what the walk has to look out for. */
export function startupNames({ startup }: PolicyData): string[] {
  return [...new Set(pathsOf([...startup.tree, ...startup.instructions]).map(firstName))];
}

export function repositoriesAmong(survey: Survey, finds: Find[]): Repository[] {
  return finds.flatMap(({ path }): Repository | [] => {
    const [name, directory] = [nameOf(path), parentOf(path)];
    if (name === ".git") return repositoryAt(survey, directory);
    const bare = name === "HEAD" && nameOf(directory) !== ".git" && survey.disk.stat(`${directory}/objects`);
    return bare ? { own: directory, common: directory } : [];
  });
}

/**
 * The start-up files in these trees. At a tree's root the listed names count whether they exist or not. Deeper down only
 * those that exist do, so that `git clone` and `npm install` work.
 */
export function startupPathsIn(survey: Survey, trees: string[], finds: Find[], global: GitSetting[]): StartupPath[] {
  const { startup } = survey.data;
  const listed = pathsOf(
    survey.settings.profile === "tools" ? [...startup.tree, ...startup.instructions] : startup.tree,
  );
  const inside = finds.filter(({ path, flags }) => flags & NAME.notable && isWithinAny(path, trees));
  const repositories = repositoriesAmong(survey, inside);
  const roots = trees.filter((tree) => !repositories.some(({ common }) => common === tree));
  const deeper = inside.flatMap(({ path }) =>
    listed
      .filter((entry) => firstName(entry) === nameOf(path))
      .map((entry) => childOf(parentOf(path), entry))
      .filter((each) => survey.disk.trace(each).stats ?? survey.disk.trace(each).links.length > 0),
  );
  const files = [...roots.flatMap((root) => listed.map((entry) => childOf(root, entry))), ...deeper];
  const unborn = roots.filter((root) => !survey.disk.stat(`${root}/.git`)).map((root) => repositoryAt(survey, root));
  return [
    ...files.map((path) => ({ path, rule: "startup-file" })),
    ...[...repositories, ...unborn].flatMap((repository) => gitStartupPaths(survey, repository, global)),
  ];
}

function firstName(path: string): string {
  return path.split("/", 1)[0] as string;
}
