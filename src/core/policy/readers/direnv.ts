// The commands that direnv adds to the shell of an `.envrc`.
import { childOf, from, parentOf } from "../../base/paths.js";

/** A file that such a command loads: a script, which runs in its own directory, a dotenv file, or a build's input. */
export interface Load {
  path: string;
  as: "script" | "dotenv" | "input";
}

/** What `use NAME` evaluates again whenever it has changed, and the cache that it sources in between. */
const INPUTS = new Map([
  ["flake", ["flake.nix", ".direnv"]],
  ["nix", ["shell.nix", "default.nix", ".direnv"]],
  ["devenv", ["devenv.nix", "devenv.local.nix", "devenv.yaml"]],
]);

/** `operand` is the command's first, and `directory` the one that it runs in. */
export function direnvLoads(
  command: string,
  operand: string | undefined,
  directory: string,
  isDirectory: (path: string) => boolean,
): Load[] {
  const named = (usual: string): string => {
    const path = from(directory, operand ?? usual);
    return isDirectory(path) ? childOf(path, usual) : path;
  };
  switch (command.replace(/_if_exists$/, "")) {
    case "source_env":
      return [{ path: named(".envrc"), as: "script" }];
    case "source_up":
      return directoriesAbove(directory).map((above) => ({ path: from(above, operand ?? ".envrc"), as: "script" }));
    case "dotenv":
      return [{ path: named(".env"), as: "dotenv" }];
    default: {
      const used = command === "use" ? operand : /^use_(.*)/.exec(command)?.[1];
      return (INPUTS.get(used ?? "") ?? []).map((name) => ({ path: childOf(directory, name), as: "input" }));
    }
  }
}

function directoriesAbove(directory: string): string[] {
  return directory === "/" ? [] : [parentOf(directory), ...directoriesAbove(parentOf(directory))];
}
