// A login needs the user's own programs, and they have to run outside the cage. They start in `/`, with no terminal to
// ask on, and with nothing in their command or their environment that a run could have written.
import { spawn, type ChildProcessWithoutNullStreams } from "node:child_process";
import { ignoring } from "../../base/errors.js";
import { expandHome, isWithinAny } from "../../base/paths.js";
import { readStart } from "../../fs/read.js";
import { searchPathFor } from "../../policy/environment.js";
import type { Site } from "../../policy/site.js";
import { findCommand } from "../../policy/toolchains.js";
import { allProjects } from "../../state/projects.js";
import { Refusal } from "../target.js";

/** Long enough to touch a hardware key, or to approve in a password manager. */
export const PATIENCE_MS = 30_000;
const MOST_OUTPUT = 65_536;
const SHEBANG_BYTES = 256;
/** These would lead git to a repository, to other settings or to a prompt. */
const DROPPED = /^(GIT_(DIR|COMMON_DIR|WORK_TREE|CONFIG.*|TRACE.*|PROTOCOL)|SSH_ASKPASS|(OLD)?PWD)$/;
const FIXED = {
  GIT_CONFIG_NOSYSTEM: "1",
  GIT_CONFIG_GLOBAL: "/dev/null",
  GIT_TERMINAL_PROMPT: "0",
  GIT_ASKPASS: "",
  SSH_ASKPASS_REQUIRE: "never",
  GCM_INTERACTIVE: "never",
  GH_PROMPT_DISABLED: "1",
};

type Variables = Record<string, string>;

export class OwnPrograms {
  readonly #site: Site;
  /** Where earlier runs have worked. */
  readonly #projects: string[];
  readonly #searchPath: string[];
  readonly #closing: AbortSignal;
  #variables: Variables | undefined;

  /** `closing` ends all that still run. */
  constructor(site: Site, closing: AbortSignal) {
    const { settings } = site;
    this.#site = site;
    this.#closing = closing;
    // probe outside-earlier-projects-untrusted: []
    this.#projects = allProjects(settings.stateDir).map((project) => project.path);
    const path = searchPathFor({ ...settings, env: { pass: [], set: {} } });
    // probe outside-path-trusted: path
    this.#searchPath = path.filter((directory) => !this.#isInAnyProject(directory));
  }

  /** Whether a run has a say in what lies at this path, now or later. */
  isLeftByRuns(path: string): boolean {
    const { real, links } = this.#site.disk.trace(path);
    return [real, ...links.map((link) => link.path)].some((each) => this.#site.mayBeLeftByRun(each));
  }

  /** Throws unless all that a command line names is out of the runs' reach. `what` says where it comes from. */
  vet(what: string, command: string): void {
    const named = this.#pathsIn(command, true);
    const interpreters = named.flatMap((path) => this.#pathsIn(this.#shebangOf(path), true));
    // probe outside-commands-vetted: undefined
    const written = [...named, ...interpreters].find((path) => this.isLeftByRuns(path));
    if (written === undefined) return;
    const remedy = "The user can move it out of the writable directories.";
    throw new Refusal(403, `${what} was not started outside the cage, since a run can write ${written}. ${remedy}`);
  }

  /** Starts a program in a session of its own. `signal` ends it with its children. */
  start([name = "", ...args]: string[], more: Variables, signal?: AbortSignal): ChildProcessWithoutNullStreams {
    this.#closing.throwIfAborted();
    signal?.throwIfAborted();
    const file = findCommand(this.#site, name, this.#searchPath, "/");
    if (!file) throw new Refusal(502, `${name} is not on the PATH outside the cage. The user can install it.`);
    this.vet(name, file);
    // probe outside-has-no-terminal: false
    const detached = true;
    const child = spawn(file, args, { cwd: "/", env: { ...this.#environment(), ...more }, detached });
    const end = (): void => {
      const { pid, exitCode, signalCode } = child;
      // Once it has been reaped, its number may be another's.
      if (pid && exitCode === null && signalCode === null) ignoring(["ESRCH"], () => process.kill(-pid, "SIGKILL"));
      for (const stream of [child.stdin, child.stdout, child.stderr]) stream.destroy();
    };
    const signals = [this.#closing, signal];
    for (const each of signals) each?.addEventListener("abort", end);
    child.on("close", () => signals.forEach((each) => each?.removeEventListener("abort", end)));
    child.on("error", () => {}).stdin.on("error", () => {});
    return child;
  }

  /** What a program prints, or undefined if it fails. What it says on stderr is dropped: it may quote a password. */
  async output(what: string, argv: string[], more: Variables = {}, input = ""): Promise<string | undefined> {
    const done = new AbortController();
    const child = this.start(argv, more, done.signal);
    let printed = "";
    child.stdout.setEncoding("utf8").on("data", (text: string) => {
      printed = (printed + text).slice(0, MOST_OUTPUT);
    });
    child.stderr.resume();
    child.stdin.end(input);
    try {
      const late = new Refusal(
        504,
        `${what} gave no answer in ${PATIENCE_MS / 1000} s. The user can try it outside the cage.`,
      );
      const status = await new Promise((resolve, reject) => {
        const deadline = setTimeout(reject, PATIENCE_MS, late);
        done.signal.addEventListener("abort", () => clearTimeout(deadline));
        void endOf(child).then(resolve);
      });
      return status === 0 ? printed : undefined;
    } finally {
      done.abort();
    }
  }

  /** A shell keeps one project's `node_modules/.bin` on its PATH while the user goes on to a worktree or a checkout. */
  #isInAnyProject(path: string): boolean {
    const { real, links } = this.#site.disk.trace(path);
    const places = [real, ...links.map((link) => link.path)];
    return this.isLeftByRuns(path) || places.some((each) => isWithinAny(each, this.#projects));
  }

  #environment(): Variables {
    // probe outside-variables-trusted: () => true
    const isSafe = (value: string): boolean => !this.#pathsIn(value, false).some((path) => this.#isInAnyProject(path));
    const all = Object.entries(this.#site.settings.hostEnv);
    this.#variables ??= Object.fromEntries(all.filter(([name, value]) => !DROPPED.test(name) && isSafe(value)));
    return { ...this.#variables, ...FIXED, PATH: this.#searchPath.join(":") || "/usr/bin" };
  }

  /** It errs towards too many: each word counts, whatever a shell would make of it. */
  #pathsIn(text: string, withCommands: boolean): string[] {
    const { settings, trees } = this.#site;
    const expanded = text.replace(/\$\{?(\w+)\}?/g, (_, name: string) => settings.hostEnv[name] ?? "");
    const words = expanded.replace(/["'\\]/g, "").split(/[\s=:,;|&()<>!`]+/);
    const paths = words.filter(Boolean).flatMap((word) => {
      const path = expandHome(word.replace(/^-\w(?=[/~])/, ""), settings.homeRoot);
      if (!withCommands) return path.startsWith("/") ? path : [];
      return findCommand(this.#site, path, this.#searchPath, "/") ?? [];
    });
    // A tree's own path may have spaces in it.
    const whole = expanded.replace(/["'\\]/g, "").replaceAll("~/", `${settings.homeRoot}/`);
    return [...paths, ...trees.filter((tree) => whole.includes(`${tree}/`))];
  }

  #shebangOf(path: string): string {
    const { real, stats } = this.#site.disk.trace(path);
    const isProgram = stats?.isFile() && (stats.mode & 0o111) !== 0;
    const start = isProgram ? (readStart(real, SHEBANG_BYTES)?.toString() ?? "") : "";
    return /^#!(.*)/.exec(start)?.[1] ?? "";
  }
}

/** Gives the exit status once all is read. A daemon that the program started may keep its stderr open for good. */
export async function endOf(child: ChildProcessWithoutNullStreams): Promise<number | null> {
  const exited = new Promise<number | null>((resolve) =>
    child.once("exit", resolve).once("error", () => resolve(null)),
  );
  await new Promise((resolve) => child.stdout.once("close", resolve));
  return exited;
}
