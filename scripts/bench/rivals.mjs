import { existsSync } from "node:fs";
import { join } from "node:path";
import { findProgram, root } from "../common.mjs";
import { timeLine } from "./table.mjs";
import { writeFiles } from "./world.mjs";

const BUBBLEWRAP = ["bwrap", "--unshare-all", "--ro-bind", "/", "/"];
const TRUE = ["true"];
const SANDBOX_RUNTIME = "node_modules/@anthropic-ai/sandbox-runtime/dist";
/** The nearest that it has to the `project` profile. */
const SETTINGS = {
  network: { allowedDomains: [], deniedDomains: [] },
  filesystem: { denyRead: ["~/.ssh", ".env"], allowWrite: [".", "/tmp"], denyWrite: [".env"] },
};

/** Tries a rival once. Gives `{ name, run }`, or `{ name, absent }` with the reason, which the table then shows. */
export async function tryRival(name, prepare, argv) {
  try {
    const run = await prepare();
    await run(argv);
    return { name, run };
  } catch (error) {
    return { name, absent: error.message.split("\n")[0].slice(0, 70) };
  }
}

export function rivalLine({ name, absent }, ms, baseline) {
  return absent ? { work: name, against: `left out: ${absent}` } : timeLine(name, ms, baseline);
}

// Each of these gives a function that runs a command, by default `true`.

export function bubblewrap(world, options = []) {
  if (!findProgram("bwrap")) throw new Error("not installed");
  return (argv = TRUE) => world.exec([...BUBBLEWRAP, ...options, ...argv]);
}

export function bubblewrapInProject(world) {
  return bubblewrap(world, [
    "--bind",
    world.project,
    world.project,
    "--dev",
    "/dev",
    "--proc",
    "/proc",
    "--tmpfs",
    "/tmp",
  ]);
}

export function sandboxRuntimeCli(world, rivals) {
  const cli = locate(rivals, rivals.directory, `${SANDBOX_RUNTIME}/cli.js`);
  writeFiles(world.home, { "srt.json": JSON.stringify(SETTINGS) });
  return (argv = TRUE) =>
    world.exec([process.execPath, cli, "--settings", join(world.home, "srt.json"), "--", ...argv]);
}

/** It reads this process's directory and HOME. `cleanUps` gets what ends its proxies. */
export async function sandboxRuntimeLibrary(world, rivals, cleanUps) {
  const { SandboxManager } = await import(locate(rivals, rivals.directory, `${SANDBOX_RUNTIME}/index.js`));
  process.chdir(world.project);
  process.env.HOME = world.home;
  cleanUps.push(() => SandboxManager.reset());
  await SandboxManager.initialize(SETTINGS);
  return async () => {
    await world.exec(["sh", "-c", await SandboxManager.wrapWithSandbox("true")]);
    SandboxManager.cleanupAfterCommand?.();
  };
}

/** The native binary, without the Node script that npm puts before it. */
export function codexSandbox(world, rivals) {
  const triple = `${process.arch === "x64" ? "x86_64" : "aarch64"}-unknown-linux-musl`;
  const binary = locate(rivals, root, `node_modules/@openai/codex-linux-${process.arch}/vendor/${triple}/bin/codex`);
  return (argv = TRUE) => world.exec([binary, "sandbox", "-c", 'sandbox_mode="workspace-write"', "--", ...argv]);
}

function locate({ isolated }, directory, name) {
  if (!existsSync(join(directory, name))) throw new Error("not installed");
  // Left to themselves, agents' programs call their makers' hosts.
  if (!isolated) throw new Error("no network namespace can be made here");
  return join(directory, name);
}
