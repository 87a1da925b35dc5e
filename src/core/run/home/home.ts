import { messageOf } from "../../base/errors.js";
import { listSome } from "../../base/lists.js";
import { isBelow } from "../../base/paths.js";
import { printable } from "../../base/printable.js";
import { CageError, type Warning } from "../../contract/errors.js";
import type { Plan } from "../../contract/plan.js";
import type { Places } from "../../policy/places.js";
import type { Policy } from "../../policy/policy.js";
import { grantedLinks } from "./granted.js";
import { placeLink, singleLinks, targetOf, type Link } from "./links.js";
import { announce, isSame, readPlaced, savePlaced, wantedByOthers, type Placed } from "./placed.js";
import { HomeWriter, REPLACED } from "./writer.js";

/**
 * Gives the text for a file that is not as runcage left it: `present` is there, `before` was put there, and `text` is due.
 * With undefined, the file is kept aside and gets `text`.
 */
export type Merge = (texts: { present: string; before: string; text: string }) => string | undefined;

const MOST_NAMED = 5;

/**
 * What the run's HOME is to hold: a link to all that the run may use beneath the home root, and what the features add.
 * Paths are relative to HOME. Whatever an earlier start put there goes when no run asks for it any more.
 */
export class RunHome {
  readonly #writer: HomeWriter;
  readonly #links: Link[] = [];
  readonly #files = new Map<string, { text: string; merge: Merge | undefined }>();
  readonly #merges = new Map<string, Merge>();
  readonly #before: Placed[];

  constructor(
    private readonly policy: Policy,
    private readonly plan: Plan,
    private readonly places: Places,
  ) {
    this.#writer = new HomeWriter(places.directories.home, plan.holes);
    this.#before = policy.site.keptHome ? readPlaced(this.#writer) : [];
  }

  /** The target has to be granted. */
  link(link: Link): void {
    this.#links.push(link);
  }

  /** A later call for the same path takes the place of an earlier one, and keeps its `merge` if it has none. */
  file(path: string, text: string, merge?: Merge): void {
    this.#files.set(path, { text, merge: merge ?? this.#merges.get(path) });
    if (merge) this.#merges.set(path, merge);
  }

  /** Asks for no file. If an earlier start made one that a run has added to, `merge` takes runcage's part out of it. */
  withdraw(path: string, merge: Merge): void {
    this.#merges.set(path, merge);
  }

  /** What an earlier hook has asked for, so that a later one can add to it. */
  textOf(path: string): string | undefined {
    return this.#files.get(path)?.text;
  }

  /** What the last start put there. A run can forge it. */
  textBefore(path: string): string | undefined {
    return this.#before.find((each) => each.path === path)?.text;
  }

  /** Throws if a file cannot be written, since it may hold a guard of the user's. */
  fill(): Warning[] {
    const asked = [...this.#links, ...grantedLinks(this.policy.site, this.plan.grants)];
    const files = [...this.#files];
    const links = singleLinks(
      this.policy,
      this.#writer.path,
      asked,
      files.map(([path]) => path),
    );
    const wanted: Placed[] = [
      ...links.map(({ path, target }) => ({ path, target })),
      ...files.map(([path, { text }]) => ({ path, text })),
    ];
    const { keptHome } = this.policy.site;
    if (keptHome) announce(this.places, wanted);
    const faults: string[] = [];
    const attempt = (path: string, work: () => void): void => {
      try {
        work();
      } catch (error) {
        faults.push(`~/${path} (${causeOf(error)})`);
      }
    };

    const spared = this.#outdated(wanted, attempt);
    for (const [path, { text, merge }] of files) this.#placeFile(path, text, merge);
    for (const link of links) attempt(link.path, () => placeLink(this.#writer, link));
    const placed = [...wanted, ...spared];
    const isAsBefore = JSON.stringify(placed) === JSON.stringify(this.#before);
    if (keptHome && !isAsBefore) attempt("", () => savePlaced(this.#writer, placed));

    const aside = `The run had files of its own in the place of yours, and they are now in ${this.#writer.path}/${REPLACED}`;
    const replaced = this.#writer.replaced.map((path) => `~/${path}`);
    return [
      ...listing("HOME_FILES_REPLACED", aside, replaced),
      ...listing("HOME_INCOMPLETE", `These settings could not be brought up to date in ${this.#writer.path}`, faults),
    ];
  }

  /** Removes what is no longer asked for, and gives those entries that stay for a run that is still going. */
  #outdated(wanted: Placed[], attempt: (path: string, work: () => void) => void): Placed[] {
    const byPath = new Map(wanted.map((each) => [each.path, each]));
    const outdated = this.#before.filter(
      ({ path, target }) => !byPath.has(path) || byPath.get(path)?.target !== target,
    );
    if (outdated.length === 0) return [];
    const others = wantedByOthers(this.places);
    const isInWay = ({ path }: Placed): boolean => byPath.has(path) || wanted.some((each) => isBelow(each.path, path));
    // probe home-links-of-others-stay: []
    const spared = outdated.filter((entry) => others.some((each) => isSame(each, entry)) && !isInWay(entry));
    for (const entry of outdated.filter((each) => !spared.includes(each)))
      attempt(entry.path, () => this.#remove(entry));
    return spared;
  }

  /** Only what is as runcage left it is ever deleted. */
  #remove({ path, target, text }: Placed): void {
    const present =
      target === undefined ? this.#writer.read(path)?.bytes?.toString() : targetOf(this.#writer.path, path);
    // probe home-own-data-stays: true
    if (present === (target ?? text)) return this.#writer.remove(path);
    if (present === undefined || text === undefined) return;
    const own = this.#merges.get(path)?.({ present, before: text, text: "" });
    if (own !== undefined && own !== present) this.#writer.write(path, own);
  }

  #placeFile(path: string, text: string, merge: Merge | undefined): void {
    try {
      const found = this.#writer.read(path);
      const present = found?.bytes?.toString();
      if (present === text) return;
      const before = this.textBefore(path) ?? "";
      const merged = present === undefined || present === before ? text : merge?.({ present, before, text });
      if (found && !found.bytes) this.#writer.moveAside(path);
      if (found?.bytes && merged === undefined) this.#writer.keepAside(path, found.bytes);
      if (merged === undefined || merged !== present) this.#writer.write(path, merged ?? text);
    } catch (cause) {
      if (cause instanceof CageError) throw cause;
      const message = `Your settings could not be written to ${this.#writer.path}/${path} (${causeOf(cause)}). Free some space there, or remove what is in their way.`;
      throw new CageError("STATE_UNAVAILABLE", message, { cause });
    }
  }
}

/** Without the path through /proc that the call had. */
function causeOf(error: unknown): string {
  return messageOf(error).replace(/, \w+ '.*/s, "");
}

function listing(code: string, heading: string, items: string[]): Warning[] {
  if (items.length === 0) return [];
  return [{ code, message: `${heading}: ${listSome(items.map(printable), MOST_NAMED, "; ")}.` }];
}
