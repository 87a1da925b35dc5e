import type { Warning } from "../contract/errors.js";

export function keptFiles(path: string): Warning {
  return {
    code: "FILES_KEPT",
    message: `A run moved files that it had not made to a place that is emptied when it ends. They were kept in ${path}: move them back, or delete them.`,
  };
}

export function partedLink(path: string): Warning {
  return {
    code: "HARD_LINK_PARTED",
    message: `The program that was run as ${path} is now a copy, and no longer the same file as its other hard links. Link it again if that matters.`,
  };
}
