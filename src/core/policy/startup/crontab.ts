import { execFile } from "node:child_process";
import { existsSync } from "node:fs";
import type { Settings } from "../../contract/settings.js";

export type Crontab = { text: string } | { failure: string };

// probe crontab-read: []
const PROGRAMS = ["/usr/bin/crontab", "/bin/crontab"];
const OPTIONS = {
  env: { PATH: "/usr/bin:/bin", LC_ALL: "C" },
  cwd: "/",
  timeout: 2000,
  killSignal: "SIGKILL",
} as const;

/** The crontab matters only where a run can write something of the user's. */
export function crontabFor({ protectStartup, traits, writeAllowlist }: Settings): Promise<Crontab> {
  const matters = protectStartup && (traits.usersWorkspace || writeAllowlist.length > 0);
  return readCrontab(matters ? PROGRAMS.find((path) => existsSync(path)) : undefined);
}

/** Only the system's `crontab` can read the spool. */
export function readCrontab(program: string | undefined): Promise<Crontab> {
  return new Promise<Crontab>((resolve) => {
    if (!program) return resolve({ text: "" });
    execFile(program, ["-l"], OPTIONS, (error, text, complaint) => {
      if (!error || /no crontab/i.test(complaint)) resolve({ text });
      else resolve({ failure: complaint.trim().split("\n")[0] || error.message.trim() });
    });
  }).catch((error: Error) => ({ failure: error.message }));
}
