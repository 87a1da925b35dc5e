import * as fs from "node:fs";
import { basename, dirname } from "node:path";
import { Pinned } from "../../core/fs/pinned.js";
import { realPath, realPathIfAny } from "../../core/fs/read.js";
import { replaceFile } from "../../core/fs/replace.js";
import { isWithin } from "../../core/base/names.js";
import { CageError, type Report } from "../../index.js";
import { absolute } from "./arguments.js";
import { formatJson, write } from "./output.js";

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
    const descriptor = descriptorAt(path);
    if (descriptor !== undefined) return (content) => write(descriptor, content);
    const directory = pinDirectoryOf(path);
    fs.accessSync(directory.self, fs.constants.W_OK | fs.constants.X_OK);
    const existing = directory.stat(basename(path));
    if (typed.endsWith("/") || (existing && !existing.isFile())) {
      throw new Error("it is not a regular file. Remove it, or name another");
    }
    return (content) => replace(flag, path, directory, content);
  } catch (error) {
    throw new CageError("CONFIG_INVALID", `--${flag} ${path} cannot be written: ${causeOf(error)}.`);
  }
}

/** Opens and empties the target of `--events`, which is written while the run lasts. It may be a named pipe. */
export function openOutputStream(typed: string): number {
  const path = absolute(typed);
  try {
    return descriptorAt(path) ?? openEmptied(pinDirectoryOf(path), basename(path));
  } catch (error) {
    throw new CageError("CONFIG_INVALID", `--events ${path} cannot be written: ${causeOf(error)}.`);
  }
}

/** An earlier run may have left a link under the name, to have another file overwritten. */
function openEmptied(directory: Pinned, name: string): number {
  const existing = directory.stat(name);
  const isLink = existing?.isSymbolicLink() || (existing?.isFile() && existing.nlink > 1);
  // probe events-follow-no-link: false
  if (isLink) throw new Error("it is a link, which an earlier run may have left. Remove it, or name another file");
  const { O_WRONLY, O_CREAT, O_TRUNC, O_APPEND, O_NOFOLLOW } = fs.constants;
  return fs.openSync(directory.at(name), O_WRONLY | O_CREAT | O_TRUNC | O_APPEND | O_NOFOLLOW);
}

/** For a path that names an open descriptor of this process. */
function descriptorAt(path: string): number | undefined {
  const [, number] = /^\/(?:dev|proc\/self)\/fd\/(\d+)$/.exec(STREAMS[path] ?? path) ?? [];
  if (number === undefined) return undefined;
  fs.writeSync(Number(number), "");
  return Number(number);
}

function pinDirectoryOf(path: string): Pinned {
  const real = realPath(dirname(path));
  if (isWithin(dirname(path), absolute(".")) && !isWithin(real, absolute("."))) {
    throw new Error(`a symlink, which an earlier run may have left, leads out to ${real}. Name that if you mean it`);
  }
  return Pinned.directory(real);
}

function replace(flag: string, path: string, directory: Pinned, content: Content): void {
  const failure = (cause: string): CageError =>
    new CageError("STATE_UNAVAILABLE", `The run is over, but --${flag} ${path} was not written: ${cause}.`, {
      started: true,
    });
  let name: string;
  try {
    name = writeThereOrBeside(flag, directory, basename(path), content);
  } catch (error) {
    throw failure(causeOf(error));
  }
  const real = realPathIfAny(directory.self);
  const place = `The ${flag} is ${real}/${name}`;
  if (name !== basename(path)) throw failure(`something else is in its place. ${place}`);
  if (real === undefined || realPathIfAny(dirname(path)) !== real) {
    throw failure(`its directory was moved during the run, so trust nothing there. ${place}`);
  }
}

/** The run may have put a directory under `name`. The content then gets another name, which is returned. */
function writeThereOrBeside(flag: string, directory: Pinned, name: string, content: Content): string {
  try {
    // probe report-follows-no-link: fs.writeFileSync(directory.at(name), content)
    replaceFile(directory, name, content, { mode: 0o666 });
    return name;
  } catch (error) {
    if ((error as NodeJS.ErrnoException).syscall !== "rename") throw error;
  }
  const other = `runcage-${flag}-${Math.random().toString(36).slice(2)}.${flag === "report" ? "json" : flag}`;
  replaceFile(directory, other, content, { mode: 0o666 });
  return other;
}

function causeOf(error: unknown): string {
  const { code, message } = error as NodeJS.ErrnoException;
  if (code === "ENOENT") return "its directory does not exist. Create it, or name another";
  return code ? `the system answered ${code}. Name a file in a writable directory with room` : message;
}
