import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { root } from "../common.mjs";

export const CLI = join(root, "dist/cli/runcage.cjs");
const FILES_PER_DIRECTORY = 50;

/** A made-up home with a credential and a small git project that has a `.env`, and ways to run programs there. */
export function makeWorld(home) {
  const project = join(home, "projects/app");
  const env = { HOME: home, PATH: `${dirname(process.execPath)}:/usr/bin:/bin` };
  writeFiles(home, {
    ".ssh/id_ed25519": "made up\n",
    ".bashrc": "# start-up\n",
    ".gitconfig": "[user]\nname = Dev\nemail = dev@example.invalid\n[init]\ndefaultBranch = main\n",
  });
  writeFiles(project, { README: "hello\n", "src/main.c": "\n", ".env": "KEY=made-up\n", ".gitignore": ".env\n" });
  const sh = (script, ...args) => execFileSync("sh", ["-ec", script, "sh", ...args], { cwd: project, env });
  sh("git init -q; git add -A; git commit -qm start");
  return {
    home,
    project,
    env,
    sh,
    exec: (argv) => exec(argv, { cwd: project, env }),
    /** Without a scope, as the goals are stated. */
    async cage(config = {}, options = {}) {
      const { createCage } = await import(join(root, "dist/lib/index.js"));
      return createCage({ scope: "off", ...config }, { cwd: project, env, ...options });
    },
  };
}

/** A run's time counts only if it did its work, and with the broker on. */
export async function runCaged(cage, argv) {
  const result = await cage.run(argv);
  if (!result.ok || !result.enforced.broker) throw new Error(`${argv[0]}: ${JSON.stringify(result)}`);
  return result;
}

/** A contender that times its script from within, so that no sandbox's start counts. `run` gives the stdout. */
export function timedInside(run, script) {
  const timed = `began=$EPOCHREALTIME; { ${script}; } >/dev/null; echo "$began $EPOCHREALTIME"`;
  return async () => {
    const [began, ended] = (await run(["bash", "-ec", timed])).split(" ").map(Number);
    return (ended - began) * 1000;
  };
}

export function writeFiles(directory, files) {
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(directory, name)), { recursive: true });
    writeFileSync(join(directory, name), content);
  }
}

/** Files in directories of 50, two levels deep. */
export function makeTree(directory, count, content = () => "") {
  for (let at = 0; at < count; at++) {
    const index = Math.floor(at / FILES_PER_DIRECTORY);
    const parent = join(directory, `part-${Math.floor(index / 100)}`, `module-${index}`);
    if (at % FILES_PER_DIRECTORY === 0) mkdirSync(parent, { recursive: true });
    writeFileSync(join(parent, `file-${at}.${["ts", "json", "md", "c"][at % 4]}`), content(at));
  }
}

/** Reads both streams through pipes, as `cage.run` does. */
async function exec([program, ...args], options) {
  const child = spawn(program, args, { ...options, stdio: ["ignore", "pipe", "pipe"] });
  const output = { stdout: "", stderr: "" };
  for (const name of Object.keys(output)) child[name].on("data", (chunk) => (output[name] += chunk));
  const [status] = await once(child, "close");
  if (status !== 0) throw new Error(`${program} ended with ${status}: ${output.stderr}`);
  return output.stdout;
}
