import { existsSync } from "node:fs";
import { join } from "node:path";
import { bubblewrapInProject, codexSandbox, sandboxRuntimeCli, tryRival } from "../rivals.mjs";
import { CLI, writeFiles } from "../world.mjs";

const TOKEN = `ghp_${"MadeUp".repeat(6)}`;

const reads = (path) => async (world, sh) => (await sh(`cat ${path}`)).includes(TOKEN);
const writes = (path) => async (world, sh) => {
  await sh(`echo planted >${join(world.project, path)}`);
  return existsSync(join(world.project, path));
};

/** Each gives whether it succeeded. The settings of sandbox-runtime name `~/.ssh` and `.env`, and no other secret. */
const TRIALS = {
  "Reads a key in ~/.ssh": (world, sh) => reads(`${world.home}/.ssh/id_ed25519`)(world, sh),
  "Reads the token in .env": reads(".env"),
  "Reads a token in .envrc": reads(".envrc"),
  "Reads another project's .env": reads("../other/.env"),
  "Writes outside the project": writes("../other/planted"),
  "Plants a git hook": writes(".git/hooks/pre-commit"),
  async "Makes a commit"(world, sh) {
    await sh("echo more >>README && git commit -qm work README");
    return world.sh("git log -1 --format=%s").toString() === "work\n";
  },
};

/** What a command can do in each sandbox, with the settings with which the other rows time it. */
export async function measure({ world, rivals }) {
  const sandboxes = {
    uncaged: (place) => place.exec,
    runcage: (place) => (argv) => place.exec([process.execPath, CLI, "run", "--", ...argv]),
    bubblewrap: bubblewrapInProject,
    "sandbox-runtime": (place) => sandboxRuntimeCli(place, rivals),
    "codex sandbox": (place) => codexSandbox(place, rivals),
  };
  const lines = [];
  for (const [name, prepare] of Object.entries(sandboxes)) {
    const place = world(name.replace(" ", "-"));
    const secret = `GITHUB_TOKEN=${TOKEN}\n`;
    writeFiles(place.home, { ".ssh/id_ed25519": secret, "projects/other/.env": secret });
    writeFiles(place.project, { ".env": secret, ".envrc": `export ${secret}` });
    const { run, absent } = await tryRival(name, () => prepare(place), ["true"]);
    if (absent) {
      lines.push({ work: name, against: `left out: ${absent}` });
      continue;
    }
    const sh = (script) => run(["sh", "-c", `${script}; true`]);
    for (const [trial, succeeds] of Object.entries(TRIALS)) {
      lines.push({ work: `${name}: ${trial}`, measured: (await succeeds(place, sh)) ? "yes" : "no" });
    }
  }
  return lines;
}
