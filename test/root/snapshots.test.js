import { execa } from "execa";
import { expect, test } from "vitest";
import { CLI } from "../support/cage.js";
import { makeHome } from "../support/home.js";

/** Runs a script in the project, where no other process sees its mounts. */
function withOwnMounts(script) {
  const { project, env } = makeHome();
  const options = { cwd: project, env: { ...env, CLI, ANTHROPIC_API_KEY: "made-up" }, extendEnv: false };
  return execa("unshare", ["--mount", "bash", "-ec", script], options);
}

test("on a full disk --undo refuses and gives the room back, and an agent's default goes on", async () => {
  const { stdout, stderr } = await withOwnMounts(`
    mkdir -p ~/.local/state/runcage; mount -t tmpfs -o size=2m,mode=700 none ~/.local/state/runcage
    head -c 3M /dev/urandom > big
    "$CLI" run --scope off --undo -- echo required || echo "refused $?"
    "$CLI" run --scope off --agent claude -- echo default
    rm big; "$CLI" run --scope off --undo -- echo fits`);
  expect(stdout).toBe("refused 125\ndefault\nfits");
  expect(stderr).toMatch(/DISK_FULL: The run was not started[^]*UNDO_UNAVAILABLE: This run cannot be undone/);
});

test("another mount in the workspace is left out, and undo leaves it alone", async () => {
  const { stdout, stderr } = await withOwnMounts(`
    mkdir 'other disk'; mount -t tmpfs none 'other disk'
    "$CLI" run --scope off --undo -- touch new 'other disk/new'
    "$CLI" undo > /dev/null; find . -name new`);
  expect(stdout).toBe("./other disk/new");
  expect(stderr).toMatch(/UNDO_INCOMPLETE.*other disk \(mount\)/);
});
