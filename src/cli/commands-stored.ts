// The commands for what jobs leave in stateDir.
import { STATE_FLAGS } from "./shared/config-flags.js";
import type { Command } from "./shared/flags.js";

const json = { help: "Print JSON" };

export const STORED_COMMANDS: Record<string, Command> = {
  checkout: {
    summary: "Make a disposable copy of a repository for jobs, and take their work out as a patch",
    usage: "create --repo DIR [--ref REF] | diff ID | mark ID | reset ID | dispose ID",
    example: "runcage checkout create --repo /srv/app --ref main",
    flags: {
      json,
      repo: { value: "DIR", help: "With create: the repository to copy" },
      ref: { value: "REF", help: "With create: a branch, a tag or a commit of it. Default: HEAD" },
      ...STATE_FLAGS,
    },
    operands: [1, 2],
    load: () => import("./commands/checkout.js"),
  },
  conversation: {
    summary: "Remove a conversation that `ask --conversation new` started",
    usage: "dispose ID",
    example: "runcage conversation dispose 5f0c1d9e7b3a42c68e10",
    flags: { json, ...STATE_FLAGS },
    operands: [2, 2],
    load: () => import("./commands/conversation.js"),
  },
  ls: {
    summary: "List checkouts, conversations, snapshots and kept homes, with their sizes",
    usage: "[OPTIONS]",
    example: "runcage ls --json",
    flags: { json, ...STATE_FLAGS },
    operands: [0, 0],
    load: () => import("./commands/ls.js"),
  },
};
