import { spawn } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { onTestFinished } from "vitest";
import { CLI } from "../support/cage.js";
import { makeHome } from "../support/home.js";

/** A made-up home, and the built command as run from its project. */
export function cliHome(variables = {}) {
  const made = makeHome();
  const env = { ...made.env, ...inherited("RUNCAGE_MAX_LANDLOCK_ABI"), ...variables };
  const launch = (program, args, { input = "", cwd = made.project } = {}) => {
    // In a session of its own, so that nothing it signals as a job is the test's.
    const child = spawn(program, args, { cwd, env: { ...env, CLI }, detached: true });
    onTestFinished(() => void child.kill("SIGKILL"));
    child.stdin.on("error", () => {}).end(input);
    const output = { stdout: [], stderr: [] };
    for (const name of Object.keys(output)) child[name].on("data", (chunk) => output[name].push(chunk));
    const done = new Promise((resolve) => {
      child.on("close", (status) => {
        const [stdout, stderr] = Object.values(output).map((chunks) => Buffer.concat(chunks).toString());
        resolve({ status, stdout, stderr, json: () => JSON.parse(stdout) });
      });
    });
    return Object.assign(done, { child });
  };
  return {
    ...made,
    env,
    launch,
    runcage: (...args) => launch(process.execPath, [CLI, ...args]),
    /** A bash script, in which the command is `"$CLI"`. */
    shell: (script) => launch("bash", ["--norc", "-c", script]),
    saveConfig(content) {
      const file = join(made.root, "cage.json");
      writeFileSync(file, typeof content === "string" ? content : JSON.stringify(content), { mode: 0o644 });
      return file;
    },
  };
}

/** Stderr without the warning that a run carries when the tests cap the ABI. */
export function remarks({ stderr }) {
  return stderr.replace(/^runcage: warning: .*RUNCAGE_MAX_LANDLOCK_ABI.*\n/m, "");
}

function inherited(name) {
  return process.env[name] ? { [name]: process.env[name] } : {};
}
