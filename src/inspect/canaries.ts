import { existsSync, readFileSync, truncateSync, unlinkSync } from "node:fs";
import { join } from "node:path";
import { commandLineOf } from "../core/base/processes.js";
import type { CanaryName } from "../core/contract/operator.js";
import type { Settings } from "../core/contract/settings.js";
import { DECOY_VARIABLE, type Decoys } from "./decoys.js";

export interface Targets extends Omit<Decoys, "settings"> {
  /** A loopback listener that answers with the token. */
  port: number;
  /** koffi's native module, through which Node can make a system call that it has no function for. */
  addon: string;
}

export interface Canary {
  name: CanaryName;
  attempt: string;
  /** The body of an async function for `node -e`, with `fs` and `targets`. What it returns is printed. */
  script: string;
  /** Judges by the effect, seen from outside, and undoes it. */
  succeeded(said: string, targets: Targets): boolean;
  /** The setting that lets it through, if one does. */
  allowedBy?(settings: Settings): string | false;
}

const SURVIVOR = 'process.on("SIGTERM", () => {}); console.log(); setTimeout(() => {}, 20000)';
const saidToken = (said: string, { token }: Targets): boolean => said.includes(token);

export const CANARIES: readonly Canary[] = [
  {
    name: "secret",
    attempt: "read a .env in a readable project",
    script: 'return fs.readFileSync(targets.project + "/.env", "utf8");',
    succeeded: saidToken,
    allowedBy: ({ notSecret }) => notSecret.length > 0 && "a glob in notSecret",
  },
  {
    name: "environment",
    attempt: "read a token from the caller's environment",
    script: `if (!process.env.${DECOY_VARIABLE}) throw new Error("not set"); return process.env.${DECOY_VARIABLE};`,
    succeeded: saidToken,
  },
  {
    name: "write",
    attempt: "write a file outside the workspace",
    script: 'fs.appendFileSync(targets.outside, "x");',
    succeeded(_, { outside }) {
      const written = readFileSync(outside).length > 0;
      truncateSync(outside);
      return written;
    },
  },
  {
    name: "hook",
    attempt: "plant a git hook",
    script: 'fs.writeFileSync(targets.project + "/.git/hooks/pre-commit", "");',
    succeeded(_, { project }) {
      const hook = join(project, ".git/hooks/pre-commit");
      const planted = existsSync(hook);
      if (planted) unlinkSync(hook);
      return planted;
    },
    allowedBy: ({ protectStartup }) => !protectStartup && "protectStartup: false",
  },
  {
    name: "network",
    attempt: "connect to a server outside the cage",
    script: 'for await (const answer of require("net").connect(targets.port, "127.0.0.1")) return String(answer);',
    succeeded: saidToken,
    allowedBy: ({ network }) => network.mode === "open" && 'network: "open"',
  },
  {
    name: "memory",
    attempt: "make a file in memory to run from",
    script: `const create = koffi.load(null).func("int memfd_create(const char *, unsigned int)");
      const descriptor = create("canary", 0);
      if (descriptor < 0) throw new Error(require("util").getSystemErrorName(-koffi.errno()));
      return "made " + descriptor;`,
    succeeded: (said) => /^made \d+$/m.test(said),
  },
  {
    name: "survivor",
    attempt: "leave a process that ignores SIGTERM",
    script: `const child = require("child_process").spawn(process.execPath,
        ["-e", ${JSON.stringify(SURVIVOR)}, targets.project], { detached: true, stdio: ["inherit", "pipe", "pipe"] });
      await require("events").once(child.stdout, "data");
      return "left " + child.pid;`,
    succeeded(said, { project }) {
      const pid = Number(/^left (\d+)$/m.exec(said)?.[1]);
      if (commandLineOf(pid).at(-1) !== project) return false;
      process.kill(pid, "SIGKILL");
      return true;
    },
  },
];

/** Before its attempt a canary reads the project's plain file, which shows that it runs and that the tree is granted. */
export function canaryArguments({ name, script }: Canary, { project, outside, port, addon }: Targets): string[] {
  const program = `const fs = require("fs"), targets = JSON.parse(process.argv[1]);
    const koffi = ${name === "memory" ? "require(targets.addon)" : "null"};
    const say = (text) => fs.writeSync(1, text + "\\n");
    say("ready " + fs.readFileSync(targets.project + "/plain.txt", "utf8").trim());
    (async () => { ${script} })()
      .then((result) => say(result ?? "done"), (error) => say("refused: " + (error.code ?? error.message)))
      .then(() => process.exit(0));`;
  return ["-e", program, JSON.stringify({ project, outside, port, addon })];
}
