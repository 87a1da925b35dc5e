// git changes a config by writing `config.lock` and renaming it. The run's lock file is a draft, and the real one is
// taken only for the moment of installing.
import { chmodSync, existsSync } from "node:fs";
import { listSome } from "../../core/base/lists.js";
import { isWithinAny, nameOf, parentOf } from "../../core/base/paths.js";
import type { Warning } from "../../core/contract/errors.js";
import { inDirectoryOf } from "../../core/fs/pinned.js";
import { Disk } from "../../core/policy/disk.js";
import { withoutLogins } from "../../core/secrets/patterns.js";
import type { StartedRun } from "../baseline/baseline.js";
import { installUnderLock, MIB, readVersion, Refused, waitingForLock, type Version } from "../files/versions.js";
import type { Marker } from "../history/markers.js";
import { isGitDoing } from "./askers.js";
import { destinationsIn, judgeConfig } from "./config-judge.js";
import { withTokens } from "./config-tokens.js";
import { makeRepositoryDirectory, refuseMigration } from "./git-directories.js";
import type { Draft, Drafts } from "./drafts.js";
import { noteInstalled } from "./holder.js";

const MOST_NAMED = 10;

export class ConfigWrites {
  readonly #locks = new Map<string, { draft: Draft; base: Version | undefined }>();
  /** For each file and key, where it led before the run's first change and after its last. */
  readonly #destinations = new Map<string, { before: string | undefined; after: string | undefined }>();
  /** Where `git init` may make a repository. */
  readonly #newDirectory: string | undefined;

  constructor(
    private readonly run: StartedRun,
    markers: Marker[],
    private readonly drafts: Drafts,
  ) {
    const dotGit = `${run.workspace}/.git`;
    this.#newDirectory = markers.find(
      ({ common, directories }) => common === dotGit && directories.length === 0,
    )?.common;
  }

  isConfig(path: string): boolean {
    const directory = parentOf(path);
    const isKnown = this.run.baseline.git.has(directory) || directory === this.#newDirectory;
    return isKnown && ["config", "config.worktree"].includes(nameOf(path));
  }

  /** Gives the draft that stands for the lock file. */
  lock(config: string, thread: number): string {
    const held = this.#locks.get(config);
    if (held && existsSync(`/proc/${held.draft.thread}`)) throw new Refused("Another git in the cage is changing it.");
    this.unlock(config);
    const base = readVersion(config, MIB);
    const draft = this.drafts.open(thread);
    this.#locks.set(config, { draft, base });
    return draft.file;
  }

  isLocked(config: string): boolean {
    return this.#locks.has(config);
  }

  unlock(config: string): boolean {
    const held = this.#locks.get(config);
    if (held) this.drafts.discard(held.draft);
    return this.#locks.delete(config);
  }

  async commit(config: string): Promise<boolean> {
    const held = this.#locks.get(config);
    if (!held) return false;
    const { base, draft } = held;
    this.#locks.delete(config);
    const written = this.drafts.take(draft, MIB);
    const isBlanked = base !== undefined && this.run.baseline.holes.isClosed(config);
    // probe config-tokens-restored: written
    const content = isBlanked ? withTokens(config, base.content, written) : written;
    if (base?.content.equals(content)) return true;
    // One character a byte, so that no two texts become one.
    const [before, after] = [base?.content.toString("latin1") ?? "", content.toString("latin1")];
    const isNew = parentOf(config) === this.#newDirectory;
    // probe config-keys-are-judged: remove
    judgeConfig(withoutBom(before), withoutBom(after), { isNew, isSafeDirectory: this.#isSafeDirectory });
    const version = { content, executable: base?.executable ?? false };
    await waitingForLock(() => installUnderLock(config, version, base));
    noteInstalled(this.run, config, base, version);
    this.#noteDestinations(config, withoutLogins(base?.content.toString() ?? ""), withoutLogins(content.toString()));
    return true;
  }

  /** `git init` finds out whether the file system keeps modes by flipping this bit of the config, twice. */
  probeMode(config: string, mode: number, thread: number): boolean {
    if (parentOf(config) !== this.#newDirectory && !isGitDoing(thread, "init")) return false;
    return inDirectoryOf(config, (directory, name) => {
      const stats = directory.stat(name);
      if (!stats?.isFile() || ((Number(stats.mode) ^ mode) & 0o7677) !== 0) return false;
      chmodSync(directory.at(name), mode);
      return true;
    });
  }

  /** Asked before git makes a new `.git`, or the directory in which it begins to migrate refs. */
  allowsDirectory(path: string): boolean {
    if (nameOf(path) !== ".git") refuseMigration(this.run, path);
    else if (path === this.#newDirectory) makeRepositoryDirectory(this.run, path);
    return true;
  }

  /** `git init` copies its templates. git never runs a sample. */
  isSampleHook(path: string): boolean {
    return parentOf(path) === `${this.#newDirectory}/hooks` && path.endsWith(".sample");
  }

  isNewHooksDirectory(path: string): boolean {
    return path === `${this.#newDirectory}/hooks`;
  }

  warnings(): Warning[] {
    const changed = [...this.#destinations].filter(([, { before, after }]) => before !== after);
    if (changed.length === 0) return [];
    const named = changed.map(([where, { after }]) => `${where} is ${after ?? "gone"}`);
    const message = `The run changed where git fetches from or pushes to: ${listSome(named, MOST_NAMED, "; ")}. \`git remote -v\` lists the remotes.`;
    return [{ code: "GIT_REMOTES_CHANGED", message }];
  }

  #noteDestinations(config: string, beforeText: string, afterText: string): void {
    const [old, now] = [destinationsIn(beforeText), destinationsIn(afterText)];
    for (const key of new Set([...old.keys(), ...now.keys()])) {
      if (old.get(key) === now.get(key)) continue;
      const where = config === `${this.run.workspace}/.git/config` ? key : `${key} in ${config}`;
      const { before } = this.#destinations.get(where) ?? { before: old.get(key) };
      this.#destinations.set(where, { before, after: now.get(key) });
    }
  }

  readonly #isSafeDirectory = (spelt: string): boolean => {
    const { site, holes, git } = this.run.baseline;
    const { real, links, left, stats } = new Disk().trace(Buffer.from(spelt, "latin1").toString());
    if (!stats || left.length > 0 || links.length > 0 || isWithinAny(real, ["/proc", "/dev"])) return false;
    if (!site.isWritableByRuns(real)) return true;
    // git looks for `.git` in the directory first, so a bare repository that a run can add to is not safe.
    return git.has(`${real}/.git`) && !!holes.around(`${real}/.git/hooks`);
  };
}

function withoutBom(text: string): string {
  return text.replace(/^\xef\xbb\xbf/, "");
}
