import { CONFIG_FLAGS, STATE_FLAGS } from "../shared/config-flags.js";
import type { Command } from "../shared/flags.js";
import { checkout, events, json, label, report } from "./common.js";

// It works in a copy, never in the user's workspace.
const ASK_FLAGS = Object.fromEntries(Object.entries(CONFIG_FLAGS).filter(([name]) => name !== "workspace"));

export const JOBS: Record<string, Command> = {
  ask: {
    summary: "Give an agent the task on stdin, and get its answer and its patch",
    usage: "--agent NAME [OPTIONS] < PROMPT",
    example: "echo 'Mend the failing test' | runcage ask --agent claude --repo . --patch fix.patch",
    flags: {
      repo: { value: "DIR", help: "Work in a disposable copy of this repository" },
      ref: { value: "REF", help: "A branch, a tag or a commit of it. Default: HEAD" },
      checkout,
      conversation: {
        value: "new|ID",
        choices: ["new"],
        takesId: "conversation",
        help: "Start a conversation that lasts, or go on with one",
      },
      patch: { value: "FILE", help: "Write the patch here. Default with --repo: after the answer" },
      "system-prompt": { value: "FILE", help: "Add this text to the agent's system prompt" },
      schema: { value: "FILE", help: "The answer must be JSON that fits this JSON Schema" },
      model: { value: "NAME", help: "Default: the agent's own" },
      file: { value: "PATH", help: "Attach this file" },
      json: { help: "Print the whole reply as JSON" },
      events,
      report,
      label,
      ...ASK_FLAGS,
      agent: { value: "NAME", choices: ["codex", "claude", "gemini"], help: "codex, claude or gemini" },
    },
    operands: [0, 0],
    load: () => import("../commands/ask.js"),
  },
  codex: {
    summary: "Give Codex the prompt on stdin, and print its answer",
    usage: "[OPTIONS] < PROMPT",
    example: "echo 'Sum up notes.txt' | runcage codex --profile tools --file notes.txt",
    flags: {
      json: { help: "Print the whole reply as JSON" },
      file: { value: "PATH", help: "Copy this file into the workspace (tools profile)" },
      "keep-workspace": { help: "Keep the workspace after an answer (tools profile)" },
      report,
      label,
      ...CONFIG_FLAGS,
    },
    operands: [0, 0],
    load: () => import("../commands/codex.js"),
  },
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
    choices: ["create", "diff", "mark", "reset", "dispose"],
    takesId: "checkout",
    load: () => import("../commands/checkout.js"),
  },
  conversation: {
    summary: "Remove a conversation that `ask --conversation new` started",
    usage: "dispose ID",
    example: "runcage conversation dispose 5f0c1d9e7b3a42c68e10",
    flags: { json, ...STATE_FLAGS },
    operands: [2, 2],
    choices: ["dispose"],
    takesId: "conversation",
    load: () => import("../commands/conversation.js"),
  },
  ls: {
    summary: "List checkouts, conversations, snapshots and kept homes, with their sizes",
    usage: "[OPTIONS]",
    example: "runcage ls --json",
    flags: { json, ...STATE_FLAGS },
    operands: [0, 0],
    load: () => import("../commands/ls.js"),
  },
};
