import { CONFIG_FLAGS, STATE_FLAGS } from "./shared/config-flags.js";
import type { Flags, Syntax } from "./shared/flags.js";

export interface Command extends Syntax {
  summary: string;
  usage: string;
  example: string;
  operands: [least: number, most: number];
  load(): Promise<{ main(flags: Flags, operands: string[]): Promise<number> }>;
}

const json = { help: "Print JSON" };
const report = { value: "FILE", help: "Write the run's signed report here" };
const label = { value: "TEXT", help: "Name the job in its report, the audit log and ps" };
// It works in a copy, never in the user's workspace.
const ASK_FLAGS = Object.fromEntries(Object.entries(CONFIG_FLAGS).filter(([name]) => name !== "workspace"));

export const COMMANDS: ReadonlyMap<string, Command> = new Map(
  Object.entries<Command>({
    run: {
      summary: "Run a command in the cage",
      usage: "[OPTIONS] -- COMMAND [ARG...]",
      example: "runcage run --allow-host registry.example.com --timeout 10m -- npm test",
      flags: { report, label, ...CONFIG_FLAGS },
      operands: [1, Infinity],
      wraps: true,
      load: () => import("./commands/run.js"),
    },
    ask: {
      summary: "Give an agent the task on stdin, and get its answer and its patch",
      usage: "--agent NAME [OPTIONS] < PROMPT",
      example: "echo 'Mend the failing test' | runcage ask --agent claude --repo . --patch fix.patch",
      flags: {
        repo: { value: "DIR", help: "Work in a disposable copy of this repository" },
        ref: { value: "REF", help: "A branch, a tag or a commit of it. Default: HEAD" },
        patch: { value: "FILE", help: "Write the patch here. Default: after the answer" },
        schema: { value: "FILE", help: "The answer must be JSON that fits this JSON Schema" },
        model: { value: "NAME", help: "Default: the agent's own" },
        file: { value: "PATH", help: "Attach this file" },
        json: { help: "Print the whole reply as JSON" },
        report,
        label,
        ...ASK_FLAGS,
        agent: { value: "NAME", help: "codex, claude or gemini" },
      },
      operands: [0, 0],
      load: () => import("./commands/ask.js"),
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
      load: () => import("./commands/codex.js"),
    },
    denials: {
      summary: "List what a run was refused, and what would allow it",
      usage: "[OPTIONS] [ID]",
      example: "runcage denials --follow",
      flags: { json, follow: { help: "Go on until the run ends; with --json, one denial a line" }, ...STATE_FLAGS },
      operands: [0, 1],
      load: () => import("./commands/denials.js"),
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
      load: () => import("./commands/allow.js"),
    },
    diff: {
      summary: "Show what a run changed, as a patch",
      usage: "[OPTIONS] [ID]",
      example: "runcage diff --stat",
      flags: { json, stat: { help: "List the changed paths and refs instead" }, ...STATE_FLAGS },
      operands: [0, 1],
      load: () => import("./commands/diff.js"),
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
      load: () => import("./commands/undo.js"),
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
      load: () => import("./commands/accept.js"),
    },
    gc: {
      summary: "Remove old snapshots and denials, abandoned checkouts and conversations, and orphaned homes",
      usage: "[OPTIONS]",
      example: "runcage gc --dry-run",
      flags: { json, "dry-run": { help: "Only list what would go" }, ...STATE_FLAGS },
      operands: [0, 0],
      load: () => import("./commands/gc.js"),
    },
    init: {
      summary: "Write a commented starter config",
      usage: "[--config FILE] [--profile NAME]",
      example: "runcage init --profile tools --config gateway.json",
      flags: {
        json,
        config: { value: "FILE", help: "Default: ~/.config/runcage/config.json" },
        profile: { value: "NAME", help: "project (default), tools or text" },
      },
      operands: [0, 0],
      load: () => import("./commands/init.js"),
    },
    check: {
      summary: "List every problem of a config, without starting anything",
      usage: "[OPTIONS] [--config-only]",
      example: "runcage check --config gateway.json",
      flags: { json, "config-only": { help: "Leave out what this machine can enforce" }, ...CONFIG_FLAGS },
      operands: [0, 0],
      load: () => import("./commands/check.js"),
    },
    explain: {
      summary: "Say whether paths can be read and written or hosts reached, and why",
      usage: "[OPTIONS] PATH...",
      example: "runcage explain .env .git/hooks/pre-commit src example.com:443",
      flags: { json, ...CONFIG_FLAGS },
      operands: [1, Infinity],
      load: () => import("./commands/explain.js"),
    },
    plan: {
      summary: "Show what a run would get: grants, holes, network and limits",
      usage: "[OPTIONS] [-- COMMAND]",
      example: "runcage plan --profile tools --write ~/projects/app",
      flags: { json, all: { help: "Also list holes that do not exist, or lie outside every grant" }, ...CONFIG_FLAGS },
      operands: [0, Infinity],
      load: () => import("./commands/plan.js"),
    },
    doctor: {
      summary: "Probe which guarantees this machine enforces",
      usage: "[OPTIONS]",
      example: "runcage doctor --profile tools",
      flags: { json, ...CONFIG_FLAGS },
      operands: [0, 0],
      load: () => import("./commands/doctor.js"),
    },
    selftest: {
      summary: "Try to get out of the cage under this config, on decoys",
      usage: "[OPTIONS]",
      example: "runcage selftest --config gateway.json",
      flags: { json, ...CONFIG_FLAGS },
      operands: [0, 0],
      load: () => import("./commands/selftest.js"),
    },
    ps: {
      summary: "List the runs that are live",
      usage: "[OPTIONS]",
      example: "runcage ps --tree",
      flags: { json, tree: { help: "Show each run's processes" }, ...STATE_FLAGS },
      operands: [0, 0],
      load: () => import("./commands/ps.js"),
    },
    stop: {
      summary: "End a live run and all its processes",
      usage: "[OPTIONS] ID",
      example: "runcage stop 3f9c2a",
      flags: { json, force: { help: "Kill the run's processes if its keeper does not answer" }, ...STATE_FLAGS },
      operands: [1, 1],
      load: () => import("./commands/stop.js"),
    },
    log: {
      summary: "Show the audit log, or check its hash chain",
      usage: "[OPTIONS] [--verify]",
      example: "runcage log --last 20",
      flags: {
        json,
        verify: { help: "Check the hash chain" },
        head: { value: "HASH", help: "With --verify: a head noted earlier, which must still be in the chain" },
        id: { value: "ID", help: "Show only this run" },
        label: { value: "TEXT", help: "Show only the runs with this label" },
        last: { value: "N", help: "Show only the newest N entries" },
        file: { value: "FILE", help: "A rotated log, in place of the present one" },
        ...STATE_FLAGS,
      },
      operands: [0, 0],
      load: () => import("./commands/log.js"),
    },
    verify: {
      summary: "Check a report's signature, and what it says that ran",
      usage: "[OPTIONS] REPORT [-- COMMAND [ARG...]]",
      example: "runcage verify --key runner.pub --exit-status 0 report.json -- npm test",
      flags: {
        json,
        key: { value: "FILE", help: "Public keys from `runcage key`, for another machine's report; repeatable" },
        commit: { value: "ID", help: "The workspace must have been on this commit" },
        "exit-status": { value: "N", help: "The command must have exited with this status" },
        label: { value: "TEXT", help: "The run must have had this label" },
        ...STATE_FLAGS,
      },
      operands: [1, Infinity],
      load: () => import("./commands/verify.js"),
    },
    key: {
      summary: "Print the public key that checks this machine's reports",
      usage: "[OPTIONS]",
      example: "runcage key > runner.pub",
      flags: { json, ...STATE_FLAGS },
      operands: [0, 0],
      load: () => import("./commands/key.js"),
    },
  }),
);
