import { CONFIG_FLAGS, STATE_FLAGS } from "../shared/config-flags.js";
import { type Command, under } from "../shared/flags.js";
import { checkout, events, json, label, report } from "./common.js";

export const EVERYDAY: Record<string, Command> = {
  run: {
    summary: "Run a command in the cage",
    usage: "[OPTIONS] -- COMMAND [ARG...]",
    example: "runcage run --allow-host registry.example.com --timeout 10m -- npm test",
    flags: {
      ...CONFIG_FLAGS,
      ...under("For jobs", {
        checkout,
        json: { help: "Print the report and the output as JSON" },
        events,
        report,
        label,
      }),
    },
    operands: [1, Infinity],
    wraps: true,
    load: () => import("../commands/run.js"),
  },
  review: {
    summary: "See on one page what a run did, and undo, accept or allow from there",
    usage: "[OPTIONS] [ID]",
    example: "runcage review --markdown",
    flags: { json, markdown: { help: "Print the page as Markdown, for a pull request" }, ...STATE_FLAGS },
    operands: [0, 1],
    takesId: "run",
    load: () => import("../commands/review.js"),
  },
  shell: {
    summary: "Print what your shell needs to cage claude, codex and gemini, and to complete commands",
    usage: "bash|zsh|fish",
    example: "runcage shell bash",
    flags: {},
    operands: [1, 1],
    choices: ["bash", "zsh", "fish"],
    load: () => import("../commands/shell.js"),
  },
  undo: {
    summary: "Take back what a run changed",
    usage: "[OPTIONS] [ID] [PATH...]",
    example: "runcage undo src/main.c",
    flags: {
      json,
      "dry-run": { help: "Only list each path and ref that would change" },
      all: { help: "Also take back what others changed while the run lasted" },
      force: { help: "Go on although others have changed the same paths; it saves them first" },
      ...STATE_FLAGS,
    },
    operands: [0, Infinity],
    takesId: "run",
    load: () => import("../commands/undo.js"),
  },
  allow: {
    summary: "Give a live run a host, a socket or a variable, or save a path for the next start",
    usage: "[OPTIONS] [ID]",
    example: "runcage allow --allow-host @npm --save",
    flags: {
      json,
      "allow-host": { value: "HOST[:PORT]", help: "Reach this host or @group, from now on" },
      "allow-socket": { value: "PATH", help: "Connect to this Unix socket, from now on" },
      read: { value: "PATH", help: "Read this; saved for the project" },
      write: { value: "DIR", help: "Write here; saved for the project" },
      "add-dir": { value: "DIR", help: "A further workspace; saved for the project" },
      "not-secret": { value: "GLOB", help: "These files only look like secrets; saved for the project" },
      keep: { value: "NAME", help: "Let this variable of .env files through, from now on; saved for the project" },
      save: { help: "Save the hosts and sockets for the project too" },
      ...STATE_FLAGS,
    },
    operands: [0, 1],
    takesId: "live",
    load: () => import("../commands/allow.js"),
  },
};
