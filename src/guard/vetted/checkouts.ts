import { isBelow, parentOf } from "../../core/base/paths.js";
import { gitDirectoriesOf } from "../../core/policy/git/pointers.js";
import type { Holes } from "../../core/policy/holes.js";
import type { StartedRun } from "../baseline/baseline.js";
import { objectId, type Version } from "../files/versions.js";
import type { CheckoutIndex } from "../held/marks.js";
import type { Marker } from "../history/markers.js";
import { CheckedObjects, idsIn } from "../history/objects.js";
import { UsersHistory } from "../history/users-history.js";

export interface Checkout extends CheckoutIndex {
  /** Only at the top of a writable tree. Deeper down, an earlier run may have made the whole repository. */
  history: LiveHistory | undefined;
  /** For a linked worktree: the top of its repository's main checkout. */
  main?: string | undefined;
}

/** The checkouts that the run found, the deepest first, and the one that it may make of its workspace. */
export function checkoutsOf(run: StartedRun, markers: Marker[]): Checkout[] {
  const { git, site } = run.baseline;
  const found = [...git.values()].flatMap(({ checkout, directory, common }): Checkout | [] => {
    if (!checkout) return [];
    const marker = markers.find((each) => each.common === common);
    // Any git directory can claim a checkout in its config. The checkout's own `.git` is protected.
    const isTop = site.trees.includes(checkout) && gitDirectoriesOf(site.disk, checkout).own === directory;
    const history = marker && isTop ? new LiveHistory(run, marker, checkout) : undefined;
    const main = isTop && directory !== common ? git.get(common)?.checkout : undefined;
    return { root: checkout, index: `${directory}/index`, history, main };
  });
  const ofUnborn = markers.find(({ directories }) => directories.length === 0);
  const history = ofUnborn && new LiveHistory(run, ofUnborn, run.workspace);
  const unborn = { root: run.workspace, index: `${run.workspace}/.git/index`, history };
  const rank = ({ root, history }: Checkout): number => 2 * root.length + (history ? 1 : 0);
  return [...found, unborn].sort((one, other) => rank(other) - rank(one));
}

export function checkoutAround(checkouts: Checkout[], path: string): Checkout | undefined {
  const checkout = checkouts.find(({ root }) => isBelow(path, root));
  return checkout && !path.slice(checkout.root.length).split("/").includes(".git") ? checkout : undefined;
}

/** The same for a file that may be given content. A lock file's name is protected for another file's sake, and never is. */
export function checkoutHolding(checkouts: Checkout[], holes: Holes, path: string): Checkout | undefined {
  const isLock = path.endsWith(".lock") && holes.around(parentOf(path)) === undefined;
  return isLock ? undefined : checkoutAround(checkouts, path);
}

/** The user's history of one checkout while a run is live, and may be fetching more of it. */
class LiveHistory {
  readonly #objects: CheckedObjects;
  #users: UsersHistory | undefined;
  /** The tips of the forge's branches that had arrived when `#users` was made. */
  #arrived = "";

  constructor(
    private readonly run: StartedRun,
    private readonly marker: Marker,
    private readonly root: string,
  ) {
    this.#objects = new CheckedObjects(run, marker.common);
  }

  /** Whether a commit of the user's gave the path this version. */
  async has(path: string, version: Version | undefined): Promise<boolean> {
    const name = path.slice(this.root.length + 1);
    if (await this.#users?.has(name, version)) return true;
    const renewed = await this.#renew();
    return renewed !== undefined && renewed.has(name, version);
  }

  /** Whether any commit or stash has this content now, by git's word. It is no reason to install anything. */
  async isStored(path: string, { content }: Version): Promise<boolean> {
    const id = objectId("blob", content, idsIn(this.marker.refs.named)[0]?.length ?? 40);
    const name = path.slice(this.root.length + 1);
    const args = ["log", "--all", "--full-history", "-m", "-1", "--format=%H", `--find-object=${id}`, "--", name];
    const commits = await this.#objects.git.lines(args);
    return commits.length > 0;
  }

  /** Undefined if nothing has been fetched since the last time. */
  async #renew(): Promise<UsersHistory | undefined> {
    const canFetch = this.run.baseline.site.settings.git.length > 0;
    if (this.#users && !canFetch) return undefined;
    const byRuns = this.marker.store.read();
    const loaded = await this.#objects.load(canFetch ? byRuns.forgeTips : []);
    const arrived = [...loaded.keys()].sort().join();
    if (this.#users && arrived === this.#arrived) return undefined;
    this.#arrived = arrived;
    this.#users = new UsersHistory(this.#objects, this.marker.refs, byRuns);
    return this.#users;
  }
}
