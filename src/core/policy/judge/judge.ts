import type { BigIntStats } from "node:fs";
import { pacer } from "../../base/pace.js";
import { isWithinAny } from "../../base/paths.js";
import { readRegular } from "../../fs/read.js";
import type { GitRunner } from "../../git/repository.js";
import { NAME } from "../../helper/walk.js";
import { blank } from "../../secrets/content.js";
import type { Holes, KnownHole } from "../holes.js";
import type { Lifter } from "../not-secret.js";
import type { RuleName } from "../rules.js";
import { isSecretText } from "../secret-names.js";
import type { Site } from "../site.js";
import type { SecretJudge, Seen, Verdict } from "../verdict.js";
import { committedBytes, isAsCommitted } from "./committed.js";
import { WrittenBytes } from "./written.js";

/** A canonical path, with the flags of the name that it is reached by. */
export interface Subject {
  path: string;
  flags: number;
}

/** A file that is a secret unless the user's commit has its bytes. */
interface Doubt {
  path: string;
  bytes: Buffer;
  /** The secret values that no run wrote. Undefined if its name makes all of it secret. */
  values: Buffer[] | undefined;
  otherwise: Verdict;
}

/** A file with a secret's name is read up to this size, and any other up to the second. `native/survey/small.c` has that one too. */
const LARGEST_NAMED = 1 << 20;
export const LARGEST_LOOKED_AT: number = 128 << 10;
/** A file's times have the grain of the kernel's tick, so a younger one could change again and keep its stamp. */
export const SETTLED_MS = 50;
const ORDINARY: Verdict = { kind: "ordinary" };
const BY_FILE: RuleName[] = ["secret-name", "secret-content"];

/** The one judge of secrets. The survey asks it about many files at once, and the broker about one. */
export class Judge implements SecretJudge {
  readonly #written: WrittenBytes;
  readonly #cache = new Map<string, { stamp: string; verdict: Verdict }>();
  /** By path, what git last gave. */
  readonly #committed = new Map<string, Buffer>();
  /** For a file that a link with a secret's name leads to, the flags of that name. */
  readonly #linkFlags = new Map<string, number>();

  /** `holes` are replaced as the survey finds more. */
  constructor(
    private readonly site: Site,
    public holes: Holes,
    private readonly git: GitRunner,
    private readonly lifts: Lifter,
  ) {
    this.#written = new WrittenBytes(site.stateDir, site.roots.workspace);
  }

  async verdict(path: string, flags: number, seen?: Seen): Promise<Verdict> {
    const allFlags = flags | (this.#linkFlags.get(path) ?? 0);
    const holes = this.holes.allAround(path).filter(({ kind }) => kind === "secret");
    // probe place-outranks-origin: undefined
    const place = holes.find((hole) => !this.#isAboutFile(hole, path));
    if (place) return { kind: "closed", rule: place.rule };
    if (holes.length === 0 && this.lifts(path, this.site.trees)) return ORDINARY;
    const isNamed = holes.some(({ rule }) => rule === "secret-name") && !(allFlags & NAME.suspect);
    const subject = { path, flags: isNamed ? allFlags | NAME.secret : allFlags };
    const [verdict] = await this.#judge(this.site.afresh(), [subject], seen);
    return verdict as Verdict;
  }

  noteWritten(path: string, bytes: Buffer): void {
    this.#cache.delete(path);
    this.#written.addFile(path, bytes);
  }

  /** For the survey, which has judged their places. */
  verdicts(subjects: Subject[]): Promise<Verdict[]> {
    return this.#judge(this.site, subjects);
  }

  /** A link with these flags leads to this file, whose own name may say nothing. */
  noteLink({ path, flags }: Subject): void {
    this.#linkFlags.set(path, flags | (this.#linkFlags.get(path) ?? 0));
  }

  /** Not so for a closed directory around the file, or for a secret that the file is another name of. */
  #isAboutFile(hole: KnownHole, path: string): boolean {
    if (hole.path !== path || !BY_FILE.includes(hole.rule)) return false;
    return hole.source === path || this.site.disk.trace(hole.source).real === path;
  }

  async #judge(site: Site, subjects: Subject[], seen?: Seen): Promise<Verdict[]> {
    const pause = pacer();
    const looks: { subject: Subject; stamp?: string | undefined; found: Verdict | Doubt }[] = [];
    for (const subject of subjects) {
      looks.push({ subject, ...this.#lookAt(subject, seen) });
      await pause();
    }
    const doubted = looks.flatMap(({ found }) =>
      "otherwise" in found && !this.#wasCommitted(found) ? found.path : [],
    );
    // probe origin-only-in-project: true
    const hasOrigin = site.roots.workspace !== undefined;
    const inTrees = hasOrigin ? doubted.filter((path) => isWithinAny(path, site.trees)) : [];
    const asked = await committedBytes(site, this.holes, this.git, inTrees);
    for (const [path, blob] of asked) this.#committed.set(path, blob);
    return looks.map(({ subject, stamp, found }) => {
      const verdict = "otherwise" in found ? settle(found, this.#committed.get(found.path)) : found;
      if (stamp) this.#cache.set(subject.path, { stamp, verdict });
      return verdict;
    });
  }

  /** Spares a start of git at each open of a committed file. */
  #wasCommitted({ path, bytes }: Doubt): boolean {
    return isAsCommitted(bytes, this.#committed.get(path));
  }

  #lookAt({ path, flags }: Subject, seen?: Seen): { stamp?: string | undefined; found: Verdict | Doubt } {
    const isNamed = (flags & (NAME.secret | NAME.suspect)) !== 0;
    const closed: Verdict = { kind: "closed", rule: isNamed ? "secret-name" : "secret-content" };
    const mayBeLarge = isNamed || this.holes.isClosed(path);
    if (seen?.bytes && (mayBeLarge || seen.bytes.length <= LARGEST_LOOKED_AT))
      return { found: this.#weigh(path, flags, seen.bytes) };
    if (seen) return { found: mayBeLarge ? closed : ORDINARY };
    const file = readRegular({ path, links: "refuse" }, { maxBytes: mayBeLarge ? LARGEST_NAMED : LARGEST_LOOKED_AT });
    if (file.problem) return { found: file.problem === "too-large" && !mayBeLarge ? ORDINARY : closed };
    const { bytes, stats } = file;
    const stamp = stampOf(stats, flags);
    const known = this.#cache.get(path);
    if (known && known.stamp === stamp) return { found: known.verdict };
    return { stamp, found: this.#weigh(path, flags, bytes) };
  }

  #weigh(path: string, flags: number, bytes: Buffer): Verdict | Doubt {
    const isSuspect = (flags & NAME.suspect) !== 0 && isSecretText(bytes.toString("latin1"));
    if (flags & NAME.secret || isSuspect) {
      // probe written-by-digest: true
      const isWritten = this.#written.hasFile(bytes);
      const otherwise: Verdict = flags & NAME.dotenv ? { kind: "dotenv" } : { kind: "closed", rule: "secret-name" };
      return isWritten ? ORDINARY : { path, bytes, values: undefined, otherwise };
    }
    const values = this.#written.unwrittenValues(path, bytes);
    if (values.length === 0) return ORDINARY;
    // An empty file in a key's place would only confuse.
    const isAllSecret = blank(bytes, path).toString("latin1").trim() === "";
    const otherwise: Verdict = { kind: isAllSecret ? "closed" : "blanked", rule: "secret-content" };
    return { path, bytes, values, otherwise };
  }
}

/** The user may edit a committed file that has a made-up token in it, so each value counts by itself. */
function settle({ bytes, values, otherwise }: Doubt, blob: Buffer | undefined): Verdict {
  if (isAsCommitted(bytes, blob)) return ORDINARY;
  // probe committed-value-by-value: blob !== undefined && values !== undefined
  const hasEachValue = blob !== undefined && values !== undefined && values.every((value) => blob.includes(value));
  return hasEachValue ? ORDINARY : otherwise;
}

function stampOf({ dev, ino, size, ctimeNs, ctimeMs }: BigIntStats, flags: number): string | undefined {
  return Date.now() - Number(ctimeMs) < SETTLED_MS ? undefined : `${dev}:${ino} ${size} ${ctimeNs} ${flags}`;
}
