import { lstatSync, type BigIntStats } from "node:fs";
import { fsPath } from "../../../core/base/names.js";
import { nameOf } from "../../../core/base/paths.js";
import type { Session } from "../../../core/helper/session.js";
import { NAME, type Find } from "../../../core/helper/walk.js";
import type { PolicyData } from "../../../core/policy/data.js";
import { holdsToken } from "../../../core/policy/git/config.js";
import { LARGEST_LOOKED_AT } from "../../../core/policy/judge/judge.js";
import { WrittenBytes } from "../../../core/policy/judge/written.js";
import type { Lifter } from "../../../core/policy/not-secret.js";
import { parseGitConfig } from "../../../core/git/config-file.js";
import { holdsSecret, isSecretText, isSourceName, secretPartOf } from "../../../core/policy/secret-names.js";
import type { Entry } from "../store/entry.js";
import type { Exclusions } from "../store/records.js";
import type { Store } from "../store/store.js";
import type { Pinned } from "../../../core/fs/pinned.js";

/** What surrounds a name. In a git directory and among dependencies, names say nothing of secrets. */
export type Zone = "plain" | "git" | "dependencies" | "secrets";

export interface Named {
  path: string;
  /** Of `NAME`. */
  flags: number;
  depth: number;
  zone: Zone;
}

export interface SecretRules {
  store: Store;
  session: Session;
  data: PolicyData;
  lifts: Lifter;
  roots: string[];
  exclusions: Exclusions;
  /** The plan has judged all that was born before this. */
  newSinceMs: number;
}

const GIT_CONFIGS = ["config", "config.worktree", "config.lock"];
const OUTER_LEVELS = 3;
/** In one snapshot. Past this, only the content of settings files is judged. */
const MOST_BYTES_JUDGED = 16 << 20;

/** The zone of what lies in a directory. */
export function zoneOf({ path, flags, zone }: Named): Zone {
  if (zone === "git" || nameOf(path) === ".git") return "git";
  if (zone === "dependencies" || flags & NAME.skipped) return "dependencies";
  return nameOf(path).toLowerCase() === "secrets" ? "secrets" : zone;
}

/** Tells the secrets that the plan does not know of, since they appeared after it was made. */
export class NewSecrets {
  readonly #rules: SecretRules;
  readonly #lifted: Set<string>;
  readonly #written: WrittenBytes;
  #bytesJudged = 0;
  #identities: Promise<Set<string>> | undefined;

  constructor(rules: SecretRules) {
    this.#rules = rules;
    this.#written = new WrittenBytes(rules.store.stateDir, rules.roots[0]);
    this.#lifted = new Set(rules.exclusions.lifted);
  }

  async flagsOf(directory: Named, names: string[]): Promise<Map<string, number>> {
    const zone = zoneOf(directory);
    return zone === "git" || zone === "dependencies" ? new Map() : this.#rules.session.nameFlags(names);
  }

  hasSecretName(entry: Entry, parent: Pinned, { path, flags, depth, zone }: Named): boolean {
    if (!(flags & (NAME.secret | NAME.secretDirectory)) && zone !== "secrets") return false;
    if (this.#lifted.has(path) || this.#isListed(path)) return false;
    const { name } = entry;
    if (entry.type === "directory") {
      const part = secretPartOf({ name, flags, isAtTop: depth === 1, isVirtualenv: () => isVirtualenv(parent, name) });
      return part === "everything";
    }
    if (entry.type !== "file" || entry.size === 0) return false;
    if (flags & NAME.secret) return true;
    const isSource = isSourceName(this.#rules.data, name);
    return zone === "secrets" && !isSource && (entry.bornMs === 0 || entry.bornMs >= this.#rules.newSinceMs);
  }

  /** Whether the file's content decides. */
  isSuspect({ path, flags, zone }: Named): boolean {
    return zone === "git" ? GIT_CONFIGS.includes(nameOf(path)) : (flags & NAME.suspect) !== 0 && !this.#isListed(path);
  }

  holdsSecret({ zone }: Named, bytes: Buffer): boolean {
    const text = bytes.toString("latin1");
    if (zone !== "git") return isSecretText(text);
    return parseGitConfig(text).entries.some(({ key, value = "" }) => holdsToken({ key, value }));
  }

  /** Whether the user has put a secret into the file since the plan was made. What a run wrote there is none. */
  hasGainedSecret(place: Named & { earlier: Entry | undefined }, bytes: Buffer, changedMs: number): boolean {
    const { path, flags, zone } = place;
    if (changedMs < this.#rules.newSinceMs || zone === "git" || zone === "dependencies") return false;
    if (bytes.length === 0 || this.#isListed(path)) return false;
    if (flags & NAME.secret) return !this.#written.hasFile(bytes) && !this.#savedBefore(place.earlier)?.equals(bytes);
    if (bytes.length > LARGEST_LOOKED_AT) return false;
    this.#bytesJudged += bytes.length;
    if (this.#bytesJudged > MOST_BYTES_JUDGED && !(flags & NAME.settings)) return false;
    const values = this.#written.unwrittenValues(path, bytes);
    const before = values.length > 0 ? this.#savedBefore(place.earlier) : undefined;
    return values.some((value) => !before?.includes(value));
  }

  async isLinkedToSecret({ dev, ino }: BigIntStats): Promise<boolean> {
    // Most trees have no changed file with a second name, and are spared the search.
    this.#identities ??= this.#findIdentities();
    return (await this.#identities).has(`${dev}:${ino}`);
  }

  #savedBefore(earlier: Entry | undefined): Buffer | undefined {
    const { objects } = this.#rules.store;
    if (earlier?.type !== "file" || earlier.leftOut || earlier.size > LARGEST_LOOKED_AT) return undefined;
    return objects.has(earlier.content, earlier.size) ? objects.read(earlier.content) : undefined;
  }

  #isListed(path: string): boolean {
    return this.#rules.lifts(path, this.#rules.roots);
  }

  async #findIdentities(): Promise<Set<string>> {
    const { session, roots, exclusions } = this.#rules;
    const named = await session.walk(roots.map((path) => ({ path, mode: "names" })));
    const places = [
      ...exclusions.outerSecrets,
      ...Object.keys(exclusions.paths).filter((path) => exclusions.paths[path] === "secret"),
      ...named.filter((find) => this.#isSecretFind(find)).map(({ path }) => path),
    ];
    const linked = await session.walk(places.map((path) => ({ path, mode: "links", levels: OUTER_LEVELS })));
    const inside = linked.filter(({ type }) => type === "file").map(({ identity }) => identity);
    return new Set([...places.flatMap(identityAt), ...inside]);
  }

  #isSecretFind({ path, type, flags, links }: Find): boolean {
    if (this.#isListed(path)) return false;
    if (type === "file" && flags & NAME.suspect && links > 1) return holdsSecret(path);
    return (flags & (type === "directory" ? NAME.secretDirectory : NAME.secret)) !== 0 && !this.#lifted.has(path);
  }
}

function isVirtualenv(parent: Pinned, name: string): boolean {
  try {
    return parent.stat(`${name}/pyvenv.cfg`) !== undefined;
  } catch {
    return false;
  }
}

function identityAt(path: string): string[] {
  try {
    const { dev, ino } = lstatSync(fsPath(path), { bigint: true });
    return [`${dev}:${ino}`];
  } catch {
    return [];
  }
}
