import { spawn } from "node:child_process";
import { once } from "node:events";
import { accessSync, chmodSync, constants, mkdtempSync, rmSync } from "node:fs";
import { join } from "node:path";

export const root = join(import.meta.dirname, "..");

/** Runs a program in the checkout, on this process's streams. Resolves to whether it succeeded. */
export async function run(program, args, options = {}) {
  const [status] = await once(spawn(program, args, { cwd: root, stdio: "inherit", ...options }), "exit");
  return status === 0;
}

export async function mustRun(program, args, options) {
  if (!(await run(program, args, options))) throw new Error(`${[program, ...args].join(" ")} did not succeed.`);
}

/** A directory that every user can read, and that goes when this process ends. A cage treats /tmp specially. */
export function scratchDirectory(name) {
  const directory = mkdtempSync(`/var/tmp/runcage-${name}-`);
  chmodSync(directory, 0o755);
  process.on("exit", () => rmSync(directory, { recursive: true, force: true }));
  for (const signal of ["SIGINT", "SIGTERM"]) process.on(signal, () => process.exit(1));
  return directory;
}

/** Looks on PATH, then in the sbin directories, which a user's PATH often lacks. */
export function findProgram(name) {
  const directories = [...(process.env.PATH ?? "").split(":").filter(Boolean), "/usr/sbin", "/sbin"];
  return directories.map((directory) => join(directory, name)).find(isExecutable);
}

function isExecutable(path) {
  try {
    accessSync(path, constants.X_OK);
    return true;
  } catch {
    return false;
  }
}
