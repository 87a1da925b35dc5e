import { expandHome, from, nameOf } from "../../base/paths.js";
import { parseCrontab } from "./crontab.js";
import { SHELLS } from "./program-kinds.js";
import { examineCall, type Call, type Listener, type Use } from "./programs.js";
import type { Shell } from "./shell-syntax.js";
import { Variables, type Values } from "./shell-variables.js";
import { parseShell } from "./shell.js";
import { parseUnit, unitCommands, unitPath, unitWords } from "./unit.js";

/** What scheduled jobs run or source, as absolute paths that may hold wildcards. */
export interface JobUses {
  uses: Use[];
  /** False if the text was too deeply nested, or its variables too many, to follow it all. */
  complete: boolean;
}

/** Variables that name code: the first holds a list. */
const CODE_VARIABLES = ["PATH", "BASH_ENV", "SHELL"];
const DEFAULT_PATH = "/usr/bin:/bin";
const DEPTH_LIMIT = 16;
/** A script in a variable can be run many times over, so each character that is parsed costs this much of the budget. */
const PARSING_COST = 8;

export function crontabUses(text: string, home: string, user = ""): JobUses {
  const jobs = new Jobs({ HOME: home, USER: user, LOGNAME: user });
  for (const line of parseCrontab(text)) {
    // A job starts in HOME, which the crontab may set.
    const directory = jobs.variables.get("HOME")[0] ?? home;
    if ("name" in line) {
      // cron expands nothing here, but the job may hand the value to a shell that does.
      const parts = line.value.split(":").map((part) => expandHome(part.replace(/^\$(HOME\b|\{HOME\})/, "~"), home));
      jobs.variables.set(line.name, [parts.join(":")]);
      jobs.useCodeVariables(directory);
    } else {
      jobs.variables.temporarily(() => jobs.followScript(line.command, directory));
      if (SHELLS.test(nameOf(line.command.trim()))) jobs.followScript(line.input, directory);
    }
  }
  return jobs.result();
}

/** What one shell command runs when it is started in `directory`. */
export function commandUses(text: string, directory: string, environment: Record<string, string>): JobUses {
  const jobs = new Jobs(environment);
  jobs.followScript(text, directory);
  return jobs.result();
}

/** `text` is a unit followed by its drop-ins. `specifiers` has the values of `%h` and its kin. */
export function unitUses(text: string, home: string, specifiers: Record<string, string>): JobUses {
  const jobs = new Jobs({ HOME: home, USER: specifiers["%u"] ?? "", "%h": home, ...specifiers });
  const { variables } = jobs;
  const settings = parseUnit(text);
  const valuesOf = (pattern: RegExp): string[] =>
    settings.flatMap(({ name, value }) => (pattern.test(name) ? value : []));
  const [moved] = variables.expand(unitPath(valuesOf(/^WorkingDirectory$/).at(-1) || "~"));
  const directory = moved && from(home, moved);

  for (const assignment of variables.fields(valuesOf(/^Environment$/).flatMap(unitWords)).flat()) {
    const [name = ""] = assignment.split("=", 1);
    variables.set(name, [assignment.slice(name.length + 1)]);
  }
  jobs.useCodeVariables(directory);
  const pathsOf = (pattern: RegExp): Values => valuesOf(pattern).flatMap((value) => variables.expand(unitPath(value)));
  const searched = pathsOf(/^ExecSearchPath$/).flatMap((list) => list.split(":"));
  for (const path of [...pathsOf(/^EnvironmentFile$/), ...searched]) if (path.startsWith("/")) jobs.addUse({ path });
  for (const words of valuesOf(/^Exec(Start|Stop|Reload|Condition)/).flatMap(unitCommands)) {
    jobs.followCall({ args: variables.fields(words), directory, input: [] });
  }
  return jobs.result();
}

/** Follows commands through shells and wrappers, and collects what they run. */
class Jobs implements Listener {
  readonly variables: Variables;
  readonly #uses = new Map<string, Use>();
  readonly #seenValues = new Set<Values>();
  #depth = 0;
  #complete = true;

  constructor(environment: Record<string, string>) {
    this.variables = new Variables({ PATH: DEFAULT_PATH, ...environment });
    this.#seenValues.add(this.variables.get("PATH"));
  }

  result(): JobUses {
    return { uses: [...this.#uses.values()], complete: this.#complete && !this.variables.exhausted };
  }

  addUse(use: Use): void {
    if (use.path.includes("\0")) return;
    if (this.variables.spend(use.path.length)) this.#uses.set(`${use.only}:${use.path}`, use);
  }

  followCall(call: Call): void {
    this.#depth++;
    if (this.#depth > DEPTH_LIMIT) this.#complete = false;
    else if (call.args.length > 0) examineCall(call, this);
    this.#depth--;
  }

  followScript(text: string, start: string | undefined): void {
    const { commands, tooDeep } = parseShell(this.variables.spend(text.length * PARSING_COST) ? text : "");
    if (tooDeep) this.#complete = false;
    const directories = new Map<Shell, string | undefined>();
    const directoryOf = (shell: Shell | undefined): string | undefined => {
      if (!shell) return start;
      return directories.has(shell) ? directories.get(shell) : directoryOf(shell.parent);
    };
    let printed: Values = [];
    for (const { words, input, piped, shell } of commands) {
      const directory = directoryOf(shell);
      const args = this.variables.fields(this.variables.apply(words));
      const name = args[0]?.[0] ?? "";
      this.useCodeVariables(directory);
      let files = piped ? printed : [];
      if (input) files = this.variables.expand(input);
      if (name === "cd" || name === "pushd") directories.set(shell, this.#destination(args, directory));
      else this.followCall({ args, directory, input: files });
      printed = nameOf(name) === "cat" ? args.slice(1).flat() : [];
    }
  }

  useCodeVariables(directory: string | undefined): void {
    for (const values of CODE_VARIABLES.map((name) => this.variables.get(name))) {
      if (values.length === 0 || this.#seenValues.has(values)) continue;
      this.#seenValues.add(values);
      for (const path of values.flatMap((list) => list.split(":"))) {
        if (directory || path.startsWith("/")) this.addUse({ path: from(directory ?? "/", path) });
      }
    }
  }

  #destination([, ...args]: Values[], directory: string | undefined): string | undefined {
    const [path] = args.find(([text]) => !text?.startsWith("-")) ?? this.variables.get("HOME");
    if (path === undefined || path.startsWith("/")) return path;
    return directory && from(directory, path);
  }
}
