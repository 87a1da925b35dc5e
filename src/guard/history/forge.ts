// A branch that no run can push has only what people put there. So the commit that the forge says it is on is the
// user's, with all that leads up to it. Only the forge's own answers count, as the git route sees them.
import { parseRemote, repositoryName } from "../../core/config/git-url.js";
import { bracketed } from "../../core/config/hosts.js";
import { matchesRef } from "../../core/config/refs.js";
import { Records } from "../../core/state/records.js";
import type { StartedRun } from "../baseline/baseline.js";
import { keyOf, PUSHABLE } from "../stored/kinds.js";
import type { Marker } from "./markers.js";

/** Call before the command starts. Another cage may fetch later what this one is allowed to push. */
export function notePushableRefs({ stateDir, baseline }: StartedRun): void {
  const records = new Records(stateDir, PUSHABLE);
  for (const { url, push } of baseline.site.settings.git) {
    for (const pattern of push) {
      const name = `${directoryFor(url)}/${keyOf(pattern)}`;
      // probe pushable-refs-are-remembered: remove
      if (records.read(name) === undefined) records.publish(name, `${pattern}\n`);
    }
  }
}

/** `branches` has an id for each full name. */
export function noteForgeTips(run: StartedRun, markers: Marker[], url: string, branches: Map<string, string>): void {
  const { settings, trees } = run.baseline.site;
  const records = new Records(run.stateDir, PUSHABLE);
  const remembered = records
    .namesIn(directoryFor(url))
    .flatMap((name) => records.read(`${directoryFor(url)}/${name}`) ?? []);
  const own = settings.git.filter((each) => each.url === url).flatMap(({ push }) => push);
  // probe pushable-branches-are-not-the-users: []
  const patterns = [...own, ...remembered.map((line) => line.trim())];
  const trusted = [...branches].filter(([ref]) => !patterns.some((pattern) => matchesRef(pattern, ref)));
  const forgeTips = Object.fromEntries(trusted.map(([ref, id]) => [`${url} ${ref}`, id]));
  for (const { directories, store } of markers) {
    // Below the top of a writable tree, no history counts as the user's.
    const isAtTop =
      directories.length === 0 || directories.some(({ checkout }) => checkout && trees.includes(checkout));
    if (isAtTop) store.add({ forgeTips });
  }
}

/** One for all the spellings of a repository's URL. */
function directoryFor(url: string): string {
  const { host = "", path = "" } = parseRemote(url) ?? {};
  return keyOf(bracketed(host), `/${repositoryName({ path: path.toLowerCase() })}`);
}
