import { CONFIG_FLAGS, STATE_FLAGS } from "../shared/config-flags.js";
import type { Command } from "../shared/flags.js";
import { json } from "./common.js";

export const DETAILS: Record<string, Command> = {
  diff: {
    summary: "Show what a run changed, as a patch",
    usage: "[OPTIONS] [ID]",
    example: "runcage diff --stat",
    flags: { json, stat: { help: "List the changed paths and refs instead" }, ...STATE_FLAGS },
    operands: [0, 1],
    takesId: "run",
    load: () => import("../commands/diff.js"),
  },
  denials: {
    summary: "List what a run was refused, and what would allow it",
    usage: "[OPTIONS] [ID]",
    example: "runcage denials --follow",
    flags: { json, follow: { help: "Go on until the run ends; with --json, one denial a line" }, ...STATE_FLAGS },
    operands: [0, 1],
    takesId: "run",
    load: () => import("../commands/denials.js"),
  },
  accept: {
    summary: "Show a run's held changes to protected files, and install them",
    usage: "[OPTIONS] [ID] [PATH...]",
    example: "runcage accept .claude/settings.local.json",
    flags: {
      json,
      "dry-run": { help: "Only show them" },
      discard: { help: "Drop them instead" },
      ...STATE_FLAGS,
    },
    operands: [0, Infinity],
    takesId: "run",
    load: () => import("../commands/accept.js"),
  },
  explain: {
    summary: "Say whether paths can be read and written or hosts reached, and why",
    usage: "[OPTIONS] PATH...",
    example: "runcage explain .env .git/hooks/pre-commit src example.com:443",
    flags: { json, ...CONFIG_FLAGS },
    operands: [1, Infinity],
    load: () => import("../commands/explain.js"),
  },
  ps: {
    summary: "List the runs that are live",
    usage: "[OPTIONS]",
    example: "runcage ps --tree",
    flags: { json, tree: { help: "Show each run's processes" }, ...STATE_FLAGS },
    operands: [0, 0],
    load: () => import("../commands/ps.js"),
  },
  stop: {
    summary: "End a live run and all its processes",
    usage: "[OPTIONS] ID",
    example: "runcage stop 3f9c2a",
    flags: { json, force: { help: "Kill the run's processes if it does not stop" }, ...STATE_FLAGS },
    operands: [1, 1],
    takesId: "live",
    load: () => import("../commands/stop.js"),
  },
  gc: {
    summary: "Remove old snapshots and denials, abandoned checkouts and conversations, and orphaned homes",
    usage: "[OPTIONS]",
    example: "runcage gc --dry-run",
    flags: { json, "dry-run": { help: "Only list what would go" }, ...STATE_FLAGS },
    operands: [0, 0],
    load: () => import("../commands/gc.js"),
  },
};
