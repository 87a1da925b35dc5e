import { PRESET_NAMES } from "../../core/contract/settings.js";
import { type Flag, under } from "./flags.js";

interface ConfigFlag extends Flag {
  /** The setting that it overrides, or appends to. */
  key?: [string] | [string, string];
  list?: boolean;
  /** Its value is resolved against the current directory. */
  path?: boolean;
}

const EVERYDAY: Record<string, ConfigFlag> = {
  agent: {
    value: "NAME",
    key: ["agent"],
    choices: PRESET_NAMES,
    help: "Give claude, codex, gemini or opencode its login, hosts and settings",
  },
  "allow-host": { value: "HOST[:PORT]", help: "Reach this host, *.example.com, or a group such as @npm" },
  read: { value: "PATH", key: ["read"], list: true, path: true, help: "Also read this" },
  "add-dir": {
    value: "DIR",
    key: ["addDirs"],
    list: true,
    path: true,
    help: "Also work in this directory, on any disk",
  },
  keep: { value: "NAME", key: ["dotenv", "keep"], list: true, help: "Let this variable of .env files through" },
  env: { value: "NAME[=VALUE]", help: "Pass a variable on, or set it" },
  git: { value: "URL", help: "Fetch this repository with your own login, which stays outside" },
  push: { value: "PATTERN", help: "Also push these branches to it, such as 'agent/*'" },
  gh: { help: "Let gh read, and open and comment on its pull requests and issues" },
  undo: { help: "Take snapshots for diff and undo; the default with an agent" },
  "no-undo": { help: "Take no snapshots" },
};

const FILES: Record<string, ConfigFlag> = {
  workspace: {
    value: "DIR",
    key: ["workspace"],
    path: true,
    help: "The project to work in. Default: the checkout around this directory",
  },
  write: {
    value: "DIR",
    key: ["writeAllowlist"],
    list: true,
    path: true,
    help: "Also write in this directory of your home",
  },
  protect: { value: "PATH", key: ["protect"], list: true, path: true, help: "Never write this" },
  secret: { value: "PATH", key: ["secrets"], list: true, path: true, help: "Neither read nor write this" },
  "not-secret": { value: "GLOB", key: ["notSecret"], list: true, help: "These files only look like secrets" },
  "no-protect-startup": { help: "Let hooks, .envrc and the like be written in writable trees" },
};

const NETWORK: Record<string, ConfigFlag> = {
  net: { value: "none|open", choices: ["none", "open"], help: "open allows every host. Default: none" },
  "allow-socket": { value: "PATH", key: ["allowSockets"], list: true, path: true, help: "Connect to this Unix socket" },
  "unix-sockets": {
    value: "own|none",
    key: ["unixSockets"],
    choices: ["own", "none"],
    help: "Whether the run may use Unix sockets of its own",
  },
};

const LIMITS: Record<string, ConfigFlag> = {
  timeout: { value: "30s", key: ["limits", "timeout"], help: "Wall-clock time" },
  memory: {
    value: "2GiB",
    key: ["limits", "memory"],
    help: "Memory of the whole run (needs systemd, or --scope watch)",
  },
  tasks: { value: "512", key: ["limits", "tasks"], help: "Processes and threads (needs systemd, or --scope watch)" },
  disk: { value: "2GiB", key: ["limits", "disk"], help: "How much the run may add to the disk" },
  "max-requests": { value: "200", key: ["limits", "requests"], help: "Requests to which the proxy adds a key" },
  "max-output": { value: "10MiB", key: ["limits", "output"], help: "Stdout plus stderr" },
  "cpu-time": { value: "60s", key: ["limits", "cpuTime"], help: "CPU time" },
  "cpu-quota": { value: "200%", key: ["limits", "cpuQuota"], help: "Share of one core (needs systemd)" },
  "file-size": { value: "1GiB", key: ["limits", "fileSize"], help: "The largest file" },
  "open-files": { value: "4096", key: ["limits", "openFiles"], help: "Descriptors of each process" },
  "address-space": { value: "2GiB", key: ["limits", "addressSpace"], help: "Virtual memory (text profile only)" },
};

const CAGE: Record<string, ConfigFlag> = {
  config: { value: "FILE", help: "The config file. Default: ~/.config/runcage/config.json, if it exists" },
  profile: {
    value: "NAME",
    key: ["profile"],
    choices: ["project", "tools", "text"],
    help: "project (default), tools or text",
  },
  "state-dir": {
    value: "DIR",
    key: ["stateDir"],
    path: true,
    help: "Where runcage keeps its data. Default: ~/.local/state/runcage",
  },
  scope: {
    value: "MODE",
    key: ["scope"],
    choices: ["required", "auto", "watch", "off"],
    help: "A systemd scope: required, auto or off; or watch, without systemd",
  },
  broker: {
    value: "required|auto",
    key: ["broker"],
    choices: ["required", "auto"],
    help: "Whether a run may start without seccomp notifications, with which more works inside",
  },
  debug: { help: "Let gdb, strace and leak checkers trace the run's own processes" },
};

export const CONFIG_FLAGS: Record<string, ConfigFlag> = {
  ...EVERYDAY,
  ...under("Files", FILES),
  ...under("Network", NETWORK),
  ...under("Limits", LIMITS),
  ...under("The cage itself", CAGE),
};

/** Enough to find the state directory. */
export const STATE_FLAGS: Record<string, ConfigFlag> = Object.fromEntries(
  Object.entries(CAGE).filter(([name]) => name === "config" || name === "state-dir"),
);
