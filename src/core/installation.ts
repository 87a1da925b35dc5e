import { readFileSync } from "node:fs";
import { join } from "node:path";
import { CageError } from "./contract/errors.js";

/** This file and every bundle of ours lie two levels below the package's root. A CommonJS bundle of a user's has no `import.meta`. */
export const packageRoot: string = join(import.meta.dirname ?? "/", "..", "..");

/** Reads a JSON file under `profiles/`. The build and `check` hold each file to its schema, so that a start need not. */
export function readProfileData<Data>(name: string): Data {
  const path = profilePath(name);
  try {
    return JSON.parse(readFileSync(path, "utf8")) as Data;
  } catch (cause) {
    const bundled = "If your program is bundled, mark the package runcage as external: it needs its own files";
    const message = `${path} is missing or damaged. ${bundled}. Otherwise, reinstall runcage.`;
    throw new CageError("PROFILE_BUILD_FAILED", message, { cause });
  }
}

export function profilePath(name: string): string {
  return join(packageRoot, "profiles", `${name}.json`);
}

/** A file that an ecosystem puts into the run's HOME. */
export function homeFilePath(name: string): string {
  return join(packageRoot, "profiles", "home-files", name);
}

export function version(): string {
  const manifest = JSON.parse(readFileSync(join(packageRoot, "package.json"), "utf8")) as { version: string };
  return manifest.version;
}
