import type { Flag } from "./flags.js";

interface ConfigFlag extends Flag {
  /** The setting that it overrides, or appends to. */
  key?: [string] | [string, string];
  list?: boolean;
  /** Its value is resolved against the current directory. */
  path?: boolean;
}

export const CONFIG_FLAGS: Record<string, ConfigFlag> = {
  config: { value: "FILE", help: "Default: ~/.config/runcage/config.json, if it exists" },
  profile: { value: "NAME", key: ["profile"], help: "project (default), tools or text" },
  agent: { value: "NAME", key: ["agent"], help: "A preset: codex, claude, gemini or opencode" },
  workspace: { value: "DIR", key: ["workspace"], path: true, help: "Default: the checkout around this directory" },
  "add-dir": { value: "DIR", key: ["addDirs"], list: true, path: true, help: "A further workspace, on any disk" },
  write: { value: "DIR", key: ["writeAllowlist"], list: true, path: true, help: "Also write here" },
  read: { value: "PATH", key: ["read"], list: true, path: true, help: "Also read this" },
  protect: { value: "PATH", key: ["protect"], list: true, path: true, help: "Never write this" },
  secret: { value: "PATH", key: ["secrets"], list: true, path: true, help: "Neither read nor write this" },
  "not-secret": { value: "GLOB", key: ["notSecret"], list: true, help: "These files only look like secrets" },
  keep: { value: "NAME", key: ["dotenv", "keep"], list: true, help: "Let this variable of .env files through" },
  "no-protect-startup": { help: "Let hooks, .envrc and the like be written in writable trees" },
  undo: { help: "Take snapshots for diff and undo; the default with an agent" },
  "no-undo": { help: "Take none" },
  debug: { help: "Let gdb, strace and leak checkers trace the run's own processes" },
  env: { value: "NAME[=VALUE]", help: "Pass a variable on, or set it" },
  net: { value: "none|open", help: "Default: none" },
  "allow-host": { value: "HOST[:PORT]", help: "Reach this host, *.example.com, or a group such as @npm" },
  "allow-socket": { value: "PATH", key: ["allowSockets"], list: true, path: true, help: "Connect to this Unix socket" },
  git: { value: "URL", help: "Fetch this repository with your own login, which stays outside" },
  push: { value: "PATTERN", help: "Also push these branches to it, such as 'agent/*'" },
  gh: { help: "Let gh read, and open and comment on its pull requests and issues" },
  "unix-sockets": { value: "own|none", key: ["unixSockets"], help: "Whether the run may use sockets that it binds" },
  scope: { value: "MODE", key: ["scope"], help: "A systemd scope: required, auto or off; or watch, without systemd" },
  broker: { value: "required|auto", key: ["broker"], help: "Whether the run needs the broker" },
  "state-dir": { value: "DIR", key: ["stateDir"], path: true, help: "Default: ~/.local/state/runcage" },
  timeout: { value: "30s", key: ["limits", "timeout"], help: "Wall-clock time" },
  "max-output": { value: "10MiB", key: ["limits", "output"], help: "Stdout plus stderr" },
  "cpu-time": { value: "60s", key: ["limits", "cpuTime"], help: "CPU time" },
  "address-space": { value: "2GiB", key: ["limits", "addressSpace"], help: "Virtual memory (text profile only)" },
  "file-size": { value: "1GiB", key: ["limits", "fileSize"], help: "The largest file" },
  "max-requests": { value: "200", key: ["limits", "requests"], help: "Requests to which the proxy adds a key" },
  disk: { value: "2GiB", key: ["limits", "disk"], help: "How much the run may add to the disk" },
  "open-files": { value: "4096", key: ["limits", "openFiles"], help: "Descriptors of each process" },
  memory: {
    value: "2GiB",
    key: ["limits", "memory"],
    help: "Memory of the whole run (needs systemd, or --scope watch)",
  },
  tasks: { value: "512", key: ["limits", "tasks"], help: "Processes and threads (the same)" },
  "cpu-quota": { value: "200%", key: ["limits", "cpuQuota"], help: "Share of one core (needs a scope)" },
};

/** Enough to find the state directory. */
export const STATE_FLAGS: Record<string, ConfigFlag> = Object.fromEntries(
  Object.entries(CONFIG_FLAGS).filter(([name]) => name === "config" || name === "state-dir"),
);
