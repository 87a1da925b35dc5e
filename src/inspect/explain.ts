import picomatch from "picomatch/posix.js";
import { isWithin } from "../base/names.js";
import type { Identity, Plan, Verdict } from "../contract/plan.js";
import { loadPolicyData } from "../policy/data.js";
import { Disk } from "../policy/disk.js";
import { expandHome, from, isBelow, nameOf, parentOf } from "../base/paths.js";
import { previewPlan } from "../enforce/preview.js";
import type { RunSpec } from "../policy/spec.js";
import { verdictFor } from "../policy/verdict.js";

/** What a run could do now with each path, and the rule that decides. Links are followed, as the kernel follows them. */
export async function explainPaths(spec: RunSpec, paths: string[]): Promise<Verdict[]> {
  const { settings } = spec;
  const plan = await previewPlan(spec);
  const disk = new Disk();
  const { names } = loadPolicyData();
  const matcher = (meaning: "reserved" | "harmless"): ((name: string) => boolean) =>
    picomatch(
      names.flatMap(({ means, patterns }) => (means.includes(meaning) ? patterns : [])),
      { dot: true, nocase: true },
    );
  const [isReserved, isHarmless] = [matcher("reserved"), matcher("harmless")];
  return paths.map((written) => {
    const { real, stats } = disk.trace(from(settings.cwd, expandHome(written, settings.homeRoot)));
    const verdict = verdictFor(plan, real, stats !== undefined);
    if (stats?.isFile() && stats.nlink > 1 && !verdict.write) return byInode(plan, disk.identity(real), verdict);
    const free = !stats && verdict.write && !plan.lifted.includes(real);
    const reserved = free && isReserved(nameOf(real)) && !isHarmless(nameOf(real)) && isBesideSecret(plan, real);
    return reserved ? { path: real, read: false, write: false, rule: "secret-name" } : verdict;
  });
}

/** A Landlock rule on a file holds for its inode, and so under each of its names. */
function byInode({ rules }: Plan, identity: Identity | undefined, verdict: Verdict): Verdict {
  const accesses = rules.filter((rule) => rule.identity === identity).map(({ access }) => access);
  const write = accesses.includes("write");
  const widened = write || (accesses.includes("read") && !verdict.read);
  return widened ? { path: verdict.path, read: true, write, rule: "hard-link" } : verdict;
}

function isBesideSecret({ holes, rules, grants }: Plan, path: string): boolean {
  const inTree = grants.some((grant) => grant.access === "write" && isWithin(path, grant.path));
  const granted = rules.some((rule) => rule.access !== "list" && isWithin(path, rule.path));
  return inTree && !granted && holes.some((hole) => isBelow(hole.path, parentOf(path)));
}
