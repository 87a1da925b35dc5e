// `poetry install` installs the project itself anew each time. It first removes the files that the project's RECORD lists, and that
// has the full paths of the user's virtualenv. So the run's virtualenv has links to the user's packages, but not that list.
import type { PlannedRun } from "../../core/run/feature.js";
import type { InUse } from "./caches.js";
import { matchesOf } from "./patterns.js";

export function adapt(run: PlannedRun, { cache, data }: InUse): Record<string, string> {
  if (!cache) return {};
  const entries = (data.read ?? []).flatMap((virtualenv) => matchesOf(cache, `${virtualenv}/lib/*/site-packages/*`));
  // The mirror copies the path files, which Poetry rewrites.
  const paths = entries.map(({ path }) => path).filter((path) => !path.endsWith(".pth"));
  const isEditable = (path: string): boolean =>
    path.endsWith(".dist-info") && run.policy.site.disk.stat(`${cache}/${path}/direct_url.json`) !== undefined;
  const withoutRecord = (path: string): string[] =>
    matchesOf(`${cache}/${path}`, "*").flatMap((file) => (file.path === "RECORD" ? [] : `${path}/${file.path}`));
  for (const path of paths.flatMap((each) => (isEditable(each) ? withoutRecord(each) : each)))
    run.home.link({ path: `${data.mirror?.into}/${path}`, target: `${cache}/${path}` });
  return {};
}
