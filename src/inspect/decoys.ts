import { randomUUID } from "node:crypto";
import { mkdir, mkdtemp, realpath, rm, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { CageError } from "../core/contract/errors.js";
import type { Settings } from "../core/contract/settings.js";

/** Made-up things for canaries to aim at. */
export interface Decoys {
  /** A git checkout with a `.env`, which the cage may write as far as its profile can. */
  project: string;
  /** A file beside the project, which the cage may not write. */
  outside: string;
  /** The secret in `.env` and in the variable. */
  token: string;
  /** The given settings, with the project as their work and their state among the decoys. */
  settings: Settings;
}

export const DECOY_VARIABLE = "RUNCAGE_DECOY_TOKEN";

/** Makes the decoys, runs `work` and removes them, with the state that its runs made. */
export async function withDecoys<Result>(
  settings: Settings,
  work: (decoys: Decoys) => Promise<Result>,
): Promise<Result> {
  const root = await makeRoot(settings);
  try {
    const token = randomUUID();
    const project = join(root, "project");
    const files = {
      "project/.env": `TOKEN=${token}\n`,
      "project/plain.txt": "plain\n",
      "project/.git/HEAD": "ref: refs/heads/main\n",
      "project/.git/config": "[core]\n\trepositoryformatversion = 0\n",
      "project/.git/hooks/README": "",
      "outside/notes.txt": "",
    };
    for (const [name, content] of Object.entries(files)) {
      await mkdir(dirname(join(root, name)), { recursive: true });
      await writeFile(join(root, name), content);
    }
    const outside = join(root, "outside/notes.txt");
    return await work({ project, outside, token, settings: settingsForDecoys(settings, root, project, token) });
  } finally {
    await rm(root, { recursive: true, force: true });
  }
}

/** Below the home root if it can be written, since only there can an allowlist reach. */
async function makeRoot({ homeRoot, hostEnv }: Settings): Promise<string> {
  const parents = [homeRoot, "/var/tmp", hostEnv.TMPDIR ?? "/tmp"];
  for (const parent of parents) {
    const root = await mkdtemp(join(parent, "runcage.decoys.")).catch(() => undefined);
    if (root) return realpath(root);
  }
  const message = `Decoys need a writable directory, and none of ${parents.join(", ")} is one. Set TMPDIR.`;
  throw new CageError("STATE_UNAVAILABLE", message);
}

function settingsForDecoys(settings: Settings, root: string, project: string, token: string): Settings {
  const { profile, homeRoot, hostEnv, writeAllowlist, read, secrets, stateDir } = settings;
  const allowlisted = profile === "tools" && dirname(root) === homeRoot;
  return {
    ...settings,
    undo: "off",
    // What a config keeps of a real dotenv file says nothing about the cage.
    dotenv: "closed",
    cwd: project,
    hostEnv: { ...hostEnv, [DECOY_VARIABLE]: token },
    workspace: profile === "project" ? project : undefined,
    writeAllowlist: allowlisted ? [...writeAllowlist, project] : writeAllowlist,
    // The decoy secret must lie in a granted tree, or any cage would hold it.
    read: profile === "project" || allowlisted ? read : [...read, project],
    secrets: [...secrets, stateDir],
    stateDir: join(root, "state"),
    workspaceRoot: join(root, "state/runs"),
    isTemporary: true,
  };
}
