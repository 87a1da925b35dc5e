import { isBelow } from "../../core/base/paths.js";
import { gitDirectoriesOf } from "../../core/policy/git/pointers.js";
import { readBrought } from "./history/brought.js";
import { UsersHistory } from "./history/users-history.js";
import type { VettedRun } from "./run.js";

export interface Checkout {
  root: string;
  index: string;
  /** Only at the top of a writable tree. Deeper down, an earlier run may have made the whole repository. */
  history: UsersHistory | undefined;
}

/** The checkouts that the run found, the deepest first, and the one that it may make of its workspace. */
export function checkoutsOf(run: VettedRun): Checkout[] {
  const { git, site } = run.baseline;
  const found = [...git.values()].flatMap(({ checkout, directory, common }): Checkout | [] => {
    if (!checkout) return [];
    const marker = run.markers.find((each) => each.common === common);
    const isTop = site.trees.includes(checkout) && ownsTop(run, checkout, directory);
    return {
      root: checkout,
      index: `${directory}/index`,
      history: marker && isTop ? new UsersHistory(run, marker, readBrought(marker)) : undefined,
    };
  });
  const unborn = { root: run.workspace, index: `${run.workspace}/.git/index`, history: undefined };
  const rank = ({ root, history }: Checkout): number => 2 * root.length + (history ? 1 : 0);
  return [...found, unborn].sort((one, other) => rank(other) - rank(one));
}

export function checkoutAround(checkouts: Checkout[], path: string): Checkout | undefined {
  const checkout = checkouts.find(({ root }) => isBelow(path, root));
  return checkout && !path.slice(checkout.root.length).split("/").includes(".git") ? checkout : undefined;
}

/** Any git directory can claim a checkout in its config. The checkout's own `.git` is protected. */
function ownsTop({ baseline }: VettedRun, checkout: string, directory: string): boolean {
  return gitDirectoriesOf(baseline.site.disk, checkout).own === directory;
}
