import type { Stats } from "node:fs";
import { from, nameOf } from "../../base/paths.js";
import * as kinds from "./program-kinds.js";
import type { Values } from "./shell-variables.js";

/** A path that a job runs or loads. Where its words leave that open, `only` says what must be there for it to count. */
export interface Use {
  path: string;
  only?: "file" | "executable";
}

/** One command of a job. */
export interface Call {
  args: Values[];
  /** Undefined after a `cd` to somewhere unknown. */
  directory: string | undefined;
  /** The files that its standard input comes from. */
  input: Values;
}

/** Is told what a command runs. */
export interface Listener {
  addUse(use: Use): void;
  /** Shell text, as after `sh -c`. */
  followScript(text: string, directory: string | undefined): void;
  /** The command that a wrapper starts. */
  followCall(call: Call): void;
}

/** Tells what a command runs or sources, and nothing that it only reads, writes or mentions. */
export function examineCall(call: Call, listener: Listener): void {
  const [program = [], ...args] = call.args;
  const rest = { ...call, args };
  const name = nameOf(program[0] ?? "");
  const wrapper = kinds.WRAPPERS.find((each) => each.name.test(name));
  const interpreter = kinds.INTERPRETERS.find((each) => each.name.test(name));
  // probe mentioned-paths-stay-writable: call.args.flat()
  const paths = program.filter((path) => path.includes("/"));
  addUses(listener, call, paths);

  if (name === "." || name === "source") addUses(listener, call, args[0]);
  else if (name === "eval") listener.followScript(args.map(textOf).join(" "), call.directory);
  else if (name === "run-parts") addUses(listener, call, args.filter(isOperand).at(-1));
  else if (name === "find") examineFind(rest, listener);
  else if (wrapper) examineWrapper(wrapper, rest, listener);
  else if (interpreter) examineInterpreter(interpreter, rest, listener);
  else if (kinds.FILTERS.test(name)) addUses(listener, call, optionValues(args, /^(-f|--file)$/));
  else if (kinds.PROJECT_TOOLS.test(name)) examineProjectTool(name, rest, listener);
  // Any other program may be a wrapper.
  else if (!kinds.FILE_TOOLS.has(name)) addUses(listener, call, args.flat(), "executable");
}

/** Whether what lies at a use's path is what it needs in order to count. */
export function countsWith({ only }: Use, stats: Stats | undefined): boolean {
  if (!only) return true;
  return stats?.isFile() === true && (only === "file" || (stats.mode & 0o111) !== 0);
}

function examineWrapper({ valued, operands = 0 }: kinds.Wrapper, call: Call, listener: Listener): void {
  const { args } = call;
  let at = 0;
  let operandsLeft = operands;
  for (; at < args.length; at++) {
    const text = textOf(args[at]);
    if (valued?.test(text)) at++;
    else if (/^(-c|--command|-S)$/.test(text) && operandsLeft === 0)
      return listener.followScript(textOf(args[at + 1]), call.directory);
    else if (text.startsWith("PATH=")) addUses(listener, call, text.slice("PATH=".length).split(":"));
    else if (!/^(-|\w+=)/.test(text)) {
      if (operandsLeft === 0) break;
      operandsLeft--;
    }
  }
  const directory = directoryAfter(call, optionValues(args.slice(0, at), /^(-C|--chdir|--working-directory)$/));
  listener.followCall({ ...call, args: args.slice(at), directory });
}

function examineInterpreter({ name, loads, inline }: kinds.Interpreter, call: Call, listener: Listener): void {
  const { args } = call;
  let operands = 0;
  for (let at = 0; at < args.length; at++) {
    const text = textOf(args[at]);
    if (name === kinds.SHELLS && /^-[a-z]*c[a-z]*$/.test(text)) {
      return listener.followScript(textOf(args.slice(at).find(isOperand)), call.directory);
    }
    if (inline?.test(text)) return text.endsWith("m") ? addModuleUses(listener, call, textOf(args[at + 1])) : undefined;
    if (loads?.test(text.split("=", 1)[0] ?? "")) {
      const paths = optionValues(args.slice(at, at + 2), loads).flatMap((list) => list.split(":"));
      addUses(listener, call, paths.filter(looksLikePath));
      if (!text.includes("=")) at++;
    } else if (isOperand(args[at])) {
      // A plain word may be the script, or else a subcommand or an option's value, and then the script comes later.
      const isScript = looksLikePath(text) && (operands === 0 || !text.endsWith("/"));
      addUses(listener, call, args[at], isScript && operands === 0 ? undefined : "file");
      if (isScript) return;
      operands++;
    }
  }
  addUses(listener, call, call.input);
}

function addModuleUses(listener: Listener, call: Call, module: string): void {
  const path = module.replaceAll(".", "/");
  addUses(listener, call, ["."]);
  addUses(listener, call, [`${path}.py`, `${path}/__init__.py`, `${path}/__main__.py`], "file");
}

function examineProjectTool(name: string, call: Call, listener: Listener): void {
  const { args } = call;
  const moved = { ...call, directory: directoryAfter(call, optionValues(args, kinds.PROJECT_DIRECTORY)) };
  const run = args.findIndex((arg) => ["run", "exec"].includes(textOf(arg)));
  const own = run < 0 ? args : args.slice(0, run);
  const files = optionValues(own, kinds.PROJECT_FILE);
  addUses(listener, moved, [".", ...(files.length === 0 && name.endsWith("make") ? kinds.MAKEFILES : files)]);
  if (run < 0 && name !== "npx") return;
  const rest = args.slice(run + 1);
  const command = rest.slice(Math.max(0, rest.findIndex(isOperand)));
  // As in `uv run job.py` and `bundle exec ruby job.rb`.
  if (looksLikePath(textOf(command[0]))) addUses(listener, moved, command[0], "file");
  else listener.followCall({ ...moved, args: command });
}

function examineFind(call: Call, listener: Listener): void {
  let command: Values[] | undefined;
  for (const arg of call.args) {
    if (command && [";", "+"].includes(textOf(arg))) {
      listener.followCall({ ...call, args: command });
      command = undefined;
    } else if (command) command.push(arg);
    else if (/^-exec(dir)?$/.test(textOf(arg))) command = [];
  }
}

function addUses(listener: Listener, { directory }: Call, paths: Values = [], only?: Use["only"]): void {
  for (const path of paths) {
    if (path.startsWith("/") || (directory && path)) listener.addUse({ path: from(directory ?? "/", path), only });
  }
}

function directoryAfter({ directory }: Call, [path]: Values): string | undefined {
  if (path === undefined) return directory;
  return path.startsWith("/") ? path : directory && from(directory, path);
}

/** Of `-f FILE`, `-fFILE` and `--file=FILE`. */
function optionValues(args: Values[], option: RegExp): Values {
  return args.flatMap((arg, at) => {
    if (option.test(textOf(arg))) return args[at + 1] ?? [];
    const [, name = "", value = ""] = /^(--[\w-]+(?==)|-\w)=?(.*)$/s.exec(textOf(arg)) ?? [];
    return option.test(name) ? value : [];
  });
}

function textOf(arg: Values | undefined): string {
  return arg?.[0] ?? "";
}

function isOperand(arg: Values | undefined): boolean {
  return !textOf(arg).startsWith("-");
}

function looksLikePath(text: string): boolean {
  return /[./]/.test(text);
}
