import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { packageRoot } from "../core/installation.js";
import { formatLimit } from "../core/config/limits.js";
import { defaultConfigFile } from "../core/config/load.js";
import { resolveSettings } from "../core/config/settings.js";
import type { ConfigOrigin } from "../core/contract/config.js";
import { CageError } from "../core/contract/errors.js";
import { fsPath } from "../core/base/names.js";
import type { ProfileName, Settings } from "../core/contract/settings.js";

export function writeStarter(options: ConfigOrigin & { file?: string; profile?: ProfileName }): string {
  const settings = resolveSettings({ profile: options.profile }, options);
  const path = options.file === undefined ? defaultConfigFile(options) : resolve(settings.cwd, options.file);
  try {
    mkdirSync(fsPath(dirname(path)), { recursive: true });
    writeFileSync(fsPath(path), starter(settings), { flag: "wx", mode: 0o600 });
    return path;
  } catch (cause) {
    const { code, syscall } = cause as NodeJS.ErrnoException;
    const fault =
      code === "EEXIST" && syscall === "open" ? "already exists. Edit it" : `cannot be written (${code}). Mend that`;
    throw new CageError("CONFIG_INVALID", `${path} ${fault}, or name another file with --config.`, { cause });
  }
}

function starter({ profile, scope, limits: { timeout } }: Settings): string {
  const allowlist = `
  // More directories to write, below your home.
  // "writeAllowlist": ["~/projects/library"],
`;
  const addDirs = `
  // Further workspaces, also on another disk or under a fixed name in /tmp.
  // "addDirs": ["/mnt/disk/library"],
`;
  return `// runcage's config: JSON with comments. After each change, try it with \`runcage check\`.
{
  "$schema": ${JSON.stringify(pathToFileURL(join(packageRoot, "dist/config.schema.json")).href)},

  // project: a person's agent in a checkout. tools: a gateway's run with a shell. text: one without tools.
  "profile": "${profile}",

  // A preset with an agent's hosts and login: codex, claude, gemini or opencode.
  // "agent": "codex",

  // "none" (the default), "open", or a list of hosts.
  // "network": { "allow": ["api.example.com", "*.example.org", "127.0.0.1:5432"] },
${profile === "project" ? addDirs : ""}${profile === "text" ? "" : allowlist}
  // More to read; more that must not be written; more that must not even be read.
  // "read": ["~/reference"],
  // "protect": ["~/projects/app/deploy"],
  // "secrets": ["~/projects/app/config/production.yml"],

  // Files that only look like secrets.
  // "notSecret": ["test/fixtures/*.key"],

  // A run reads a stand-in for .env, without its secrets. keep (or --keep NAME) lets a value through; set gives another.
  // "dotenv": { "keep": ["PORT"], "set": { "DATABASE_URL": "postgres://localhost/test" } },

  // The cage inherits almost no variables.
  // "env": { "pass": ["CI"], "set": { "TZ": "UTC" } },

  // Times and sizes need a unit. memory and tasks need a systemd scope or "watch", and cpuQuota a systemd scope.
  // "limits": { "timeout": "${timeout ? formatLimit("timeout", timeout) : "2h"}", "fileSize": "4GiB" },

  // "required", "auto" (a scope where systemd offers one), "watch" (runcage counts memory and tasks itself) or "off".
  // "scope": "${scope}",
}
`;
}
