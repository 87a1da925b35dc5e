// What a tree's `.envrc` and hooks load. A file that they source is part of them, and is protected as they are. A program
// that they run, such as a linter's script, is also the project's own work: it stays writable, and a change is listed.
import { from, nameOf, parentOf } from "../../base/paths.js";
import { readStart } from "../../fs/read.js";
import { startupPathFor } from "../git/programs.js";
import type { StartupPath } from "../git/repositories.js";
import { direnvLoads } from "../readers/direnv.js";
import { MAKEFILES, SHELLS } from "../readers/program-kinds.js";
import { examineCall, type Call, type Listener, type Use } from "../readers/programs.js";
import { Variables, type Values } from "../readers/shell-variables.js";
import { forEachCommand } from "../readers/sourcing.js";
import type { Site } from "../site.js";
import { TOO_INVOLVED, WholeTexts } from "../whole-text.js";
import { scriptsAt, type Script } from "./scripts.js";
import { matchesOf } from "./wildcards.js";

export interface StartupFiles {
  paths: StartupPath[];
  /** The files that were not read whole, each with the reason. */
  unread: string[];
}

/** For one script with all that it loads. */
const STEP_LIMIT = 20_000;
const DEPTH_LIMIT = 32;
/** For all scripts together, since a run can leave any number of them. */
const ALL_STEPS_LIMIT = 10 * STEP_LIMIT;
const CHARACTERS_IN_A_STEP = 64;
const DIRECTORY_LIMIT = 4;
const FIRST_LINE_BYTES = 256;

/** The files are read, never run. */
export function loadedFiles(site: Site, direct: StartupPath[]): StartupFiles {
  // probe loaded-files-followed: []
  const scripts: Script[] = direct.flatMap((each) => (each.watched ? [] : scriptsAt(site.disk, each)));
  // Those at a tree's top come first, so that what a run left deeper down cannot crowd them out.
  scripts.sort((one, other) => one.startsIn.length - other.startsIn.length);
  const all: StartupFiles = { paths: [], unread: [] };
  let steps = 0;
  for (const script of new Map(scripts.map((each) => [`${each.startsIn}\0${each.path}`, each])).values()) {
    if (steps > ALL_STEPS_LIMIT) {
      all.unread.push(`${script.path} comes after too many other scripts`);
      break;
    }
    const reading = new Reading(site, script);
    reading.readAll();
    steps += reading.steps;
    all.paths.push(...reading.paths);
    all.unread.push(...reading.texts.unread);
  }
  return all;
}

/** Follows one script through all that it sources and runs. */
class Reading implements Listener {
  readonly paths: StartupPath[] = [];
  readonly texts: WholeTexts;
  steps = 0;
  readonly #variables: Variables;
  readonly #seen = new Set<string>();
  #depth = 0;
  /** Inside a file that stays writable. What that names is the run's word, and so protects nothing. */
  #isWatching = false;

  constructor(
    private readonly site: Site,
    private readonly script: Script,
  ) {
    const { startsIn } = script;
    const places = { PWD: startsIn, GIT_WORK_TREE: startsIn, CLAUDE_PROJECT_DIR: startsIn };
    this.texts = new WholeTexts(site.disk);
    this.#variables = new Variables({ HOME: site.settings.homeRoot, ...places });
  }

  readAll(): void {
    const { path, commandsIn } = this.script;
    if (commandsIn) this.followScript(commandsIn(this.texts.read(path)));
    else this.#readProgram(path);
  }

  addUse(use: Use): void {
    const isFile = this.#takeStep() && this.site.disk.trace(use.path).stats?.isFile();
    if (!isFile || MAKEFILES.includes(nameOf(use.path))) return;
    if (startupPathFor(this.site, use).length === 0) return;
    this.#add(use.path, true);
    this.#watching(true, () => this.#readProgram(use.path));
  }

  followCall(call: Call): void {
    this.#nested(() => examineCall(call, this));
  }

  followScript(text: string): void {
    this.steps += text.length / CHARACTERS_IN_A_STEP;
    this.#nested(() => {
      const isComplete = forEachCommand(text, this.#variables, (words) => this.#follow(this.#variables.fields(words)));
      if (!isComplete || this.#variables.exhausted) this.texts.note(this.script.path, TOO_INVOLVED);
    });
  }

  #follow(args: Values[]): void {
    const name = args[0]?.[0];
    if (name === undefined || !this.#takeStep()) return;
    const operands = args.slice(1).find(([text]) => !text?.startsWith("-"));
    const directories = this.#variables.get("PWD");
    const paths = directories.flatMap((directory) =>
      (operands ?? []).flatMap((path) => (path ? from(directory, path) : [])),
    );
    if (name === "cd" || name === "pushd") {
      // A `cd` may be in a branch or a subshell, so the directories before it stay possible.
      const possible = [...new Set([this.script.startsIn, ...paths, ...directories])];
      this.#variables.set("PWD", possible.slice(0, DIRECTORY_LIMIT));
    } else if (name === "." || name === "source") {
      for (const pattern of paths) this.#source(pattern);
    } else {
      for (const directory of directories) {
        for (const operand of operands ?? [undefined]) this.#followDirenv(name, operand, directory);
        this.followCall({ args, directory, input: [] });
      }
    }
  }

  #followDirenv(name: string, operand: string | undefined, directory: string): void {
    const isDirectory = (path: string): boolean => this.site.disk.trace(path).stats?.isDirectory() === true;
    for (const { path, as } of direnvLoads(name, operand, directory, isDirectory)) {
      if (as === "script") this.#with("PWD", [parentOf(path)], () => this.#source(path));
      else this.#add(path, as === "input");
    }
  }

  #source(pattern: string): void {
    const { paths, complete } = matchesOf(this.site, pattern);
    if (!complete) this.texts.note(pattern, TOO_INVOLVED);
    for (const path of paths) {
      if (!this.#takeStep()) return;
      const staysWritable = this.#add(path, false);
      this.#watching(staysWritable, () => this.#read(path));
    }
  }

  /** Gives whether the file stays writable, as one in a dependency tree always does. */
  #add(path: string, isOnlyWatched: boolean): boolean {
    const [found] = path.includes("\0") ? [] : startupPathFor(this.site, { path });
    if (!found) return false;
    const watched = found.watched === true || isOnlyWatched || this.#isWatching;
    this.paths.push({ path: found.path, rule: "startup-file", watched, loadedBy: this.script.path });
    return watched;
  }

  #readProgram(path: string): void {
    if (isShellScript(this.site.disk.trace(path).real))
      this.#with("0", this.#spellingsOf(path), () => this.#read(path));
  }

  #read(path: string): void {
    const key = `${this.#isWatching} ${this.site.disk.trace(path).real}`;
    if (this.#seen.has(key)) return;
    this.#seen.add(key);
    this.#with("BASH_SOURCE", this.#spellingsOf(path), () => this.followScript(this.texts.read(path)));
  }

  /** A hook is often a link, and finds its neighbours by either name. */
  #spellingsOf(path: string): Values {
    return [...new Set([path, this.site.disk.trace(path).real])];
  }

  #with(name: string, values: Values, work: () => void): void {
    const before = this.#variables.get(name);
    this.#variables.set(name, values);
    work();
    this.#variables.set(name, before);
  }

  #watching(isWatching: boolean, work: () => void): void {
    const before = this.#isWatching;
    this.#isWatching ||= isWatching;
    work();
    this.#isWatching = before;
  }

  #nested(work: () => void): void {
    this.#depth++;
    if (this.#depth <= DEPTH_LIMIT) work();
    else this.texts.note(this.script.path, TOO_INVOLVED);
    this.#depth--;
  }

  #takeStep(): boolean {
    this.steps++;
    if (this.steps <= STEP_LIMIT) return true;
    if (this.texts.unread.length === 0) this.texts.note(this.script.path, TOO_INVOLVED);
    return false;
  }
}

/** git and husky hand a text without `#!` to the shell. */
function isShellScript(path: string): boolean {
  const start = readStart(path, FIRST_LINE_BYTES)?.toString("latin1") ?? "";
  const [line = ""] = start.split("\n", 1);
  if (line.startsWith("#!")) return line.split(/[\s/]/).some((word) => SHELLS.test(word));
  return !start.includes("\0") && !/\.(?:[cm]?[jt]s|py|rb|json|ya?ml|toml)$/.test(path);
}
