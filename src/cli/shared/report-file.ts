import * as fs from "node:fs";
import { basename, dirname } from "node:path";
import { realPath } from "../../core/fs/read.js";
import { fsPath, isWithin } from "../../core/base/names.js";
import { CageError, type Report } from "../../index.js";
import { absolute } from "./arguments.js";
import { formatJson, write } from "./output.js";

const O_PATH = 0o10000000;
const STREAMS: Record<string, string> = { "/dev/stdout": "/dev/fd/1", "/dev/stderr": "/dev/fd/2" };

type Content = string | Buffer;

export function prepareReportFile(typed: string): (report: Report) => void {
  const save = prepareOutputFile("report", typed);
  return (report) => save(formatJson(report));
}

/**
 * Checks the target of `--report` or `--patch` before the run, and returns what writes it afterwards.
 * The file may lie where the run can write, so its directory is pinned now and its name is never opened.
 */
export function prepareOutputFile(flag: "report" | "patch", typed: string): (content: Content) => void {
  const path = absolute(typed);
  try {
    if (path === "/dev/null") return () => undefined;
    const [, descriptor] = /^\/(?:dev|proc\/self)\/fd\/(\d+)$/.exec(STREAMS[path] ?? path) ?? [];
    if (descriptor !== undefined) {
      fs.writeSync(Number(descriptor), "");
      return (content) => write(Number(descriptor), content);
    }
    const directory = `/proc/self/fd/${fs.openSync(fsPath(dirname(path)), O_PATH | fs.constants.O_DIRECTORY)}`;
    const real = realPath(directory);
    if (isWithin(dirname(path), absolute(".")) && !isWithin(real, absolute("."))) {
      throw new Error(`a symlink, which an earlier run may have left, leads out to ${real}. Name that if you mean it`);
    }
    fs.accessSync(directory, fs.constants.W_OK | fs.constants.X_OK);
    const existing = fs.lstatSync(fsPath(`${directory}/${basename(path)}`), { throwIfNoEntry: false });
    if (typed.endsWith("/") || (existing && !existing.isFile())) {
      throw new Error("it is not a regular file. Remove it, or name another");
    }
    return (content) => replace(flag, path, directory, content);
  } catch (error) {
    throw new CageError("CONFIG_INVALID", `--${flag} ${path} cannot be written: ${causeOf(error)}.`);
  }
}

function replace(flag: string, path: string, directory: string, content: Content): void {
  const failure = (cause: string): CageError =>
    new CageError("STATE_UNAVAILABLE", `The run is over, but --${flag} ${path} was not written: ${cause}.`, {
      started: true,
    });
  const ending = flag === "report" ? "json" : flag;
  const draft = `${directory}/runcage-${flag}-${Math.random().toString(36).slice(2)}.${ending}`;
  try {
    fs.writeFileSync(draft, content, { flag: "wx" });
  } catch (error) {
    fs.rmSync(draft, { force: true });
    throw failure(causeOf(error));
  }
  const target = `${directory}/${basename(path)}`;
  try {
    fs.renameSync(draft, fsPath(target));
  } catch {
    throw failure(`something else is in its place. The ${flag} is ${realPath(draft)}`);
  }
  if (!isSameDirectory(dirname(path), directory)) {
    throw failure(`its directory was moved during the run, so trust nothing there. The ${flag} is ${realPath(target)}`);
  }
}

function isSameDirectory(path: string, pinned: string): boolean {
  try {
    return realPath(path) === realPath(pinned);
  } catch {
    return false;
  }
}

function causeOf(error: unknown): string {
  const { code, message } = error as NodeJS.ErrnoException;
  if (code === "ENOENT") return "its directory does not exist. Create it, or name another";
  return code ? `the system answered ${code}. Name a file in a writable directory with room` : message;
}
