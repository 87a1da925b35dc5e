import type { Problem, Warning } from "../base/errors.js";
import type { Settings } from "../contract/settings.js";
import { surveyAreas } from "./areas.js";
import { loadPolicyData, type PolicyData } from "./data.js";
import { whyNotReadable } from "./grants.js";
import { isBelow, isWithinAny } from "../base/paths.js";
import { fixedPartOf } from "./secret-names.js";
import { crontabFor } from "./startup/crontab.js";
import type { Survey } from "./survey-state.js";

/** What is wrong with the workspace and the allowlist, and which entries have no effect. Changes nothing. */
export async function policyProblems(
  settings: Settings,
  data: PolicyData = loadPolicyData(),
): Promise<{ problems: Problem[]; warnings: Warning[] }> {
  const { survey, problems } = surveyAreas(settings, data, await crontabFor(settings));
  warnOfIdleEntries(survey);
  return { problems, warnings: survey.warnings };
}

function warnOfIdleEntries(survey: Survey): void {
  const { settings, disk } = survey;
  const idle = (key: [string, number?], path: string, cause: string): void =>
    survey.warn(
      "NO_EFFECT",
      `${key[0]} entry ${path} ${cause}`,
      key.filter((part) => part !== undefined),
    );
  settings.read.forEach((path, index) => {
    const fault = whyNotReadable(survey, path);
    if (fault) idle(["read", index], path, fault);
    else if (isWithinAny(disk.trace(path).real, survey.trees))
      idle(["read", index], path, "is writable, and so readable already. Remove it.");
  });
  for (const name of ["protect", "secrets"] as const) {
    settings[name].forEach((path, index) => {
      const { real, stats } = disk.trace(path);
      const writable = isWithinAny(real, survey.trees) || survey.holdsTree(real);
      if (name === "protect" && !writable)
        idle([name, index], path, "lies in no writable tree, so it is not writable anyway. Check the path.");
      else if (!stats)
        idle([name, index], path, "does not exist; its name is kept from the run all the same. Check the spelling.");
    });
  }
  settings.writeAllowlist.forEach((written, index) => {
    const path = written.replace(/^~/, () => settings.homeRoot);
    if (survey.trees.some((tree) => isBelow(path, tree)))
      idle(["writeAllowlist", index], written, "lies inside another writable tree. Remove it.");
  });
  settings.notSecret.forEach((glob, index) => {
    const { path } = fixedPartOf(glob);
    const hole = path.startsWith("/") ? survey.holes.around(disk.trace(path).real) : undefined;
    if (hole?.kind === "secret")
      idle(
        ["notSecret", index],
        glob,
        `is inside the closed area ${hole.path} (${hole.rule}), which stays closed. Remove it.`,
      );
  });
  const { gatewayRepo } = settings;
  if (!settings.protectStartup && survey.trees.length === 0 && !gatewayRepo) {
    const message = "protectStartup: false opens files only in writable trees, and this config has none. Remove it.";
    survey.warn("NO_EFFECT", message, ["protectStartup"]);
  }
  if (gatewayRepo && !disk.trace(gatewayRepo).stats)
    idle(["gatewayRepo"], gatewayRepo, "does not exist. Name the gateway's checkout.");
}
