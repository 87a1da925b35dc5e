import { readFileSync } from "node:fs";
import { homeFilePath } from "../../core/installation.js";
import type { Warning } from "../../core/contract/errors.js";
import { messageOf } from "../../core/base/errors.js";
import { printable } from "../../core/base/printable.js";
import type { PlannedRun, Prepared } from "../../core/run/feature.js";
import type { InUse } from "./caches.js";

/** For a tool that needs more than data can say. It gives variables for the run. */
interface Adapter {
  adapt(run: PlannedRun, ecosystem: InUse): Record<string, string>;
}

const ADAPTERS: Record<string, () => Promise<Adapter>> = {
  pnpm: () => import("./pnpm.js"),
  yarn: () => import("./yarn.js"),
  poetry: () => import("./poetry.js"),
  gems: () => import("./gems.js"),
};

/** Does on disk what the run's ecosystems need. What fails is a warning, as an earlier run could make it fail for good. */
export async function prepareEcosystems(run: PlannedRun, inUse: InUse[]): Promise<Prepared> {
  const { policy, directories, signal } = run;
  const env = { ...run.env };
  const { home } = directories;
  const warnings: Warning[] = [];
  const orWarn = (work: Promise<void>, code: string, say: (cause: string) => string): Promise<void> =>
    work.catch((error: unknown) => {
      signal.throwIfAborted();
      warnings.push({ code, message: say(messageOf(error).replace(/, \w+ '\/.*/s, "")) });
    });
  const furnish = async (ecosystem: InUse): Promise<void> => {
    await furnishHome(run, ecosystem);
    const adapter = await ADAPTERS[ecosystem.name]?.();
    Object.assign(env, adapter?.adapt(run, ecosystem));
  };
  for (const ecosystem of inUse) {
    if (ecosystem.withSecret) {
      const message = `${ecosystem.name} will not find what you have downloaded, as ${printable(ecosystem.withSecret)} may hold a login. Remove the logins from its URLs, and download again.`;
      warnings.push({ code: "ECOSYSTEM_UNPREPARED", message });
    }
    await orWarn(
      furnish(ecosystem),
      "ECOSYSTEM_UNPREPARED",
      (cause) =>
        `${ecosystem.name} may not find what you have downloaded, as its files in ${home} could not be written (${cause}). Remove any link or file that stands in their way.`,
    );
    for (const directory of ecosystem.sharing) {
      const records = ecosystem.data.unshare?.records ?? [];
      await orWarn(
        import("./unshare.js").then(({ unshare }) => unshare(policy, directory, records, signal)),
        "STORE_SHARED",
        (cause) =>
          `Files in ${directory} may still be hard links into your ${ecosystem.name} store, which the run could change through them (${cause}). Remove that directory and install again.`,
      );
    }
  }
  return { env, warnings };
}

async function furnishHome(run: PlannedRun, { data, cache }: InUse): Promise<void> {
  for (const [path, source] of Object.entries(data.files ?? {})) {
    if (run.home.textOf(path) === undefined) run.home.file(path, readFileSync(homeFilePath(source), "utf8"));
  }
  if (data.mirror && cache) {
    const { mirror } = await import("./mirror.js");
    await mirror(run, cache, data.mirror);
  }
}
