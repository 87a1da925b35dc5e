import { messageOf } from "../../core/base/errors.js";
import { nameOf } from "../../core/base/paths.js";
import type { Feature, PlannedRun, Prepared } from "../../core/run/feature.js";
import { saveProject } from "../../core/state/projects.js";

/** Agents file their sessions under the project's path. After a move, they are filed anew before the command starts. */
export const movedProject: Feature = {
  hooksFor: ({ settings }) => (settings.traits.usersWorkspace ? { prepare } : undefined),
};

async function prepare({ policy, directories }: PlannedRun): Promise<Prepared> {
  const { project, stateDir } = policy.site;
  if (!project) return {};
  const home = nameOf(directories.home);
  const from = project.filedUnder[home] ?? project.firstPath;
  if (from === project.path) return {};
  const { refileHistories } = await import("./histories.js");
  const failures = refileHistories(directories.home, { from, to: project.path });
  saveProject(stateDir, { ...project, filedUnder: { ...project.filedUnder, [home]: project.path } });
  const warnings = failures.map(({ agent, error }) => ({
    code: "HISTORY_NOT_MOVED",
    message: `This project was at ${from}, and some of ${agent}'s sessions in ${directories.home} are still filed under that path: ${messageOf(error)}. Resume them by their id.`,
  }));
  return { warnings };
}
