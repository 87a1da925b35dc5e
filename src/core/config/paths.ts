import { existsSync, realpathSync, statSync } from "node:fs";
import { userInfo } from "node:os";
import { isAbsolute, join, resolve } from "node:path";
import { literalGlob } from "../base/wildcards.js";
import type { CageConfig } from "../contract/config.js";
import { CageError, type ErrorCode } from "../contract/errors.js";
import { decodeName, fsPath } from "../base/names.js";
import { type Findings, type Key, shown } from "./findings.js";

/** What the paths of a config are read against. */
export interface PathContext {
  cwd: string;
  homeRoot: string;
  findings: Findings;
}

export function resolvePath(value: string | undefined, key: Key, context: PathContext): string | undefined {
  if (value === undefined) return undefined;
  const { cwd, homeRoot, findings } = context;
  if (value === "~" || value.startsWith("~/")) return resolve(join(homeRoot, value.slice(1)));
  if (isAbsolute(value)) return resolve(value);
  if (refusesHomeVariable(value, key, findings)) return undefined;
  if (/^(~|\$\{?[A-Za-z_]|%\w+%)/.test(value)) {
    return findings.refuse(key, `is ${shown(value)}, but only "~/" is expanded. Write the path out.`);
  }
  if (!findings.isFromFile(key)) return resolve(cwd, value);
  const cause = "which in a file would mean something else in each directory";
  return findings.refuse(key, `is the relative path ${shown(value)}, ${cause}. Start it with "/" or "~/".`);
}

export function resolvePaths(
  config: CageConfig,
  name: "addDirs" | "read" | "protect" | "secrets" | "allowSockets",
  context: PathContext,
): string[] {
  return (config[name] ?? []).flatMap((value, at) => {
    const path = resolvePath(value, [name, at], context);
    if (path !== undefined && /[*?]/.test(value) && !existsSync(fsPath(path))) {
      const remedy = "List each path, or the directory that holds them";
      context.findings.refuse([name, at], `takes a path, not a pattern like ${shown(value)}. ${remedy}.`);
      return [];
    }
    return path ?? [];
  });
}

export function resolveGlobs(globs: string[], { homeRoot, findings }: PathContext): string[] {
  return globs.flatMap((glob, at) => {
    if (refusesHomeVariable(glob, ["notSecret", at], findings)) return [];
    if (glob.startsWith("~/")) return literalGlob(homeRoot) + glob.slice(1);
    if (!glob.startsWith("!") && !glob.split("/").includes("..")) return glob.replace(/^(\.\/)+/, "");
    const remedy = "Name the files that are no secrets, from the top of their tree";
    findings.refuse(["notSecret", at], `cannot use "!" or "..", as ${shown(glob)} does. ${remedy}.`);
    return [];
  });
}

/** Refuses a path that starts with `$HOME`, offers its spelling with `~`, and says whether it did. */
export function refusesHomeVariable(path: string, key: Key, findings: Findings, code?: ErrorCode): boolean {
  const meant = withTilde(path);
  if (meant) findings.refuse(key, `is ${shown(path)}, but only "~/" is expanded. Write ${shown(meant)}.`, code);
  return meant !== undefined;
}

/** How a path that starts with `$HOME` or `${HOME}` is spelt here. Undefined for any other. */
export function withTilde(path: string): string | undefined {
  const [, rest] = /^\$(?:HOME|\{HOME\})(\/.*|)$/s.exec(path) ?? [];
  return rest === undefined ? undefined : `~${rest.replace(/\/+$/, "")}`;
}

export function resolveHomeRoot(value: string | undefined, home: string, cwd: string, findings: Findings): string {
  const path = resolvePath(value, ["homeRoot"], { cwd, homeRoot: home, findings }) ?? home;
  const real = realDirectory(path);
  if (real === undefined) {
    const source = value === undefined ? " (from HOME)" : "";
    findings.refuse(["homeRoot"], `${shown(path)}${source} is not a directory. Create it, or name one that exists.`);
  }
  return real ?? path;
}

/** `$HOME`, or the account's home where a service manager or `env -i` set none. */
export function userHome(env: NodeJS.ProcessEnv): string {
  if (env.HOME && isAbsolute(env.HOME)) return resolve(env.HOME);
  return accountHome() ?? "/nonexistent";
}

/** The account's own home, whatever `HOME` says. */
export function accountHome(): string | undefined {
  try {
    return userInfo().homedir;
  } catch {
    // A container's user may have no entry in the password file.
    return undefined;
  }
}

export function defaultStateDir(home: string): string {
  return join(home, ".local/state/runcage");
}

export function currentDirectory(given = "."): string {
  const real = realDirectory(given);
  if (real !== undefined) return real;
  const name = given === "." ? "The current directory" : `The directory ${shown(given)}`;
  throw new CageError("WORKSPACE_INVALID", `${name} is gone or out of reach. Start from one that exists.`);
}

function realDirectory(path: string): string | undefined {
  try {
    const real = realpathSync.native(fsPath(path), "buffer");
    return statSync(real).isDirectory() ? decodeName(real) : undefined;
  } catch {
    return undefined;
  }
}
