import { existsSync, lstatSync, realpathSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import type { CageConfig, ConfigOrigin } from "../contract/config.js";
import { CageError } from "../contract/errors.js";
import { errnoOf } from "../base/errors.js";
import { isWithin } from "../base/names.js";
import { currentDirectory, userHome } from "./paths.js";

/**
 * Reads `file`, or else the user's default config if there is one. The result remembers its file, also through
 * `{ ...config }`: a cage closes that file, and problems carry their positions in it.
 */
export async function loadConfig(
  file?: string,
  origin: ConfigOrigin & { workspace?: string } = {},
): Promise<CageConfig> {
  const path = file === undefined ? defaultConfigFile(origin) : resolve(currentDirectory(origin.cwd), file);
  if (file === undefined) {
    if (isAbsent(path)) return {};
    // probe config-not-from-workspace: remove
    refuseFromCheckout(path, origin);
  }
  const { readConfigFile } = await import("./file.js");
  return readConfigFile(path).config;
}

export function defaultConfigFile({ env = process.env }: ConfigOrigin = {}): string {
  return join(userHome(env), ".config/runcage/config.json");
}

/** A file that is out of reach is not absent: to run without it would drop its secrets and limits. */
function isAbsent(path: string): boolean {
  try {
    return lstatSync(path, { throwIfNoEntry: false }) === undefined;
  } catch (error) {
    return errnoOf(error) === "ENOTDIR";
  }
}

/** A link or a HOME that leads into the workspace would let a repository configure its own cage. */
function refuseFromCheckout(path: string, origin: ConfigOrigin & { workspace?: string }): void {
  if (!existsSync(path)) return;
  const cwd = currentDirectory(origin.cwd);
  const tree = origin.workspace === undefined ? checkoutAround(cwd) : resolve(cwd, origin.workspace);
  if (tree === undefined || !existsSync(tree)) return;
  const [real, realTree] = [realpathSync.native(path), realpathSync.native(tree)];
  if (!isWithin(real, realTree) || realTree === realpathSync.native(userHome(origin.env ?? process.env))) return;
  const cause = `The default config ${path} lies in the workspace ${realTree}, where a run could change it`;
  throw new CageError("CONFIG_INVALID", `${cause}. If you trust it, name it: --config ${real}`);
}

function checkoutAround(directory: string): string | undefined {
  if (directory === "/") return undefined;
  return existsSync(join(directory, ".git")) ? directory : checkoutAround(dirname(directory));
}
