import { accessSync, constants, realpathSync, statSync } from "node:fs";
import { basename, dirname, isAbsolute, join } from "node:path";
import { isWithinAny } from "../../core/base/paths.js";
import { CageError } from "../../core/contract/errors.js";
import type { RequestHooks } from "../../core/contract/run.js";
import type { Settings } from "../../core/contract/settings.js";
import { readStart } from "../../core/fs/read.js";
import { surveyAreas } from "../../core/policy/survey/areas.js";
import { loadPolicyData } from "../../core/policy/data.js";
import { Disk } from "../../core/policy/disk.js";
import { installedGrants } from "../../core/policy/grants.js";
import { installedPlaces, readPreset } from "../shared/preset-data.js";
import { codexSettings } from "./settings.js";

export interface Codex {
  /** A real path. */
  path: string;
  /** The symlinks on the way to it. */
  links: string[];
  /** What its tools need besides: ripgrep and the host for code mode. */
  installation: string[];
  /** False for a script. */
  isNative: boolean;
  /** Differs after an upgrade. */
  identity: string;
}

const TARGET = `${process.arch === "arm64" ? "aarch64" : "x86_64"}-unknown-linux-musl`;
const PLATFORM_PACKAGE = `@openai/codex-linux-${process.arch}`;

/** Finds the configured Codex. Behind npm's launcher it finds the native program, which needs no Node in the cage. */
export function findCodex(settings: Settings): Codex {
  const { binary } = codexSettings(settings);
  const directories = (settings.hostEnv.PATH ?? "").split(":").filter(isAbsolute);
  const named = (binary.includes("/") ? [binary] : directories.map((entry) => join(entry, binary))).find(isProgram);
  if (!named) {
    const what = binary.includes("/") ? "is not an executable file" : "is not on PATH";
    throw unusable(
      `${JSON.stringify(binary)} ${what}. Install it with \`npm install -g @openai/codex\`, or set codex.binary.`,
    );
  }
  const launcher = launcherPackage(named);
  const found = launcher ? behindLauncher(launcher) : named;
  const disk = new Disk();
  const path = disk.trace(found).real;
  const links = [named, found].flatMap((step) => disk.trace(step).links).map((link) => link.path);
  const { dev, ino, size, ctimeMs } = statSync(path);
  const vendor = dirname(dirname(path));
  const isPackaged = statSync(join(vendor, "codex-package.json"), { throwIfNoEntry: false }) !== undefined;
  return {
    path,
    links,
    installation: isPackaged ? [vendor] : [],
    isNative: readStart(path, 4)?.toString("latin1") === "\x7fELF",
    identity: `${dev}:${ino}:${size}:${ctimeMs}`,
  };
}

/** The cage grants the real path that it is given, so the way there must be none that a run could have laid. */
export function checkPlace(settings: Settings, { path: real, links }: Codex): void {
  const { site, holes } = surveyAreas(settings, loadPolicyData(), { text: "" });
  const hole = holes.around(real);
  const opened = installedGrants(site, holes, codexPlaces(settings)).map(({ path }) => path);
  if (hole?.kind === "secret" && !isWithinAny(real, opened)) {
    throw unusable(
      `${real} lies in the closed area ${hole.path}. Install it elsewhere, as \`npm install -g @openai/codex\` does.`,
    );
  }
  const link = links.find((path) => site.isWritableByRuns(path));
  if (link && !site.isWritableByRuns(real)) {
    throw unusable(
      `the symlink ${link}, which a run could have made, leads to ${real}. If that is Codex, name it in codex.binary.`,
    );
  }
}

/** `checkPlace` surveys the disk, so a run does it only once it has had its place in the queue. */
export function placeCheck(settings: Settings, codex: Codex): RequestHooks {
  return {
    async prepare() {
      checkPlace(settings, codex);
      return {};
    },
  };
}

/** Where its install script puts it, which is inside the closed `~/.codex`. */
export function codexPlaces(settings: Settings): string[] {
  return installedPlaces(readPreset("codex"), settings);
}

/** The directory of `@openai/codex`, if this is its launcher or the shell script that pnpm puts in `.bin` for it. */
function launcherPackage(named: string): string | undefined {
  const real = realpathSync.native(named);
  if (real.endsWith("/bin/codex.js")) return dirname(dirname(real));
  const launcher = join(dirname(real), "../@openai/codex/bin/codex.js");
  const isShim = real.endsWith("/node_modules/.bin/codex") && isProgram(launcher);
  return isShim ? launcherPackage(launcher) : undefined;
}

function behindLauncher(packageRoot: string): string {
  // Where Node would look for the platform's package.
  const packages: string[] = [];
  for (let directory = packageRoot; directory !== "/"; directory = dirname(directory)) {
    packages.push(join(directory, basename(directory) === "node_modules" ? "" : "node_modules", PLATFORM_PACKAGE));
  }
  const found = packages.map((root) => join(root, "vendor", TARGET, "bin/codex")).find(isProgram);
  if (found) return found;
  throw unusable(`${packageRoot} lacks ${PLATFORM_PACKAGE}. Reinstall it with its optional dependencies.`);
}

function isProgram(path: string): boolean {
  try {
    accessSync(path, constants.X_OK | constants.R_OK);
    return statSync(path).isFile();
  } catch {
    return false;
  }
}

function unusable(why: string): CageError {
  return new CageError("CONFIG_INVALID", `Codex cannot be started: ${why}`);
}
