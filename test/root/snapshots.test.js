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

test.each([
  ["made a large file", "echo more >> README; cat /dev/zero > log"],
  ["made a file grow", "touch log; cat /dev/zero >> README"],
  ["made a file in another's place", "rm in/data; cat /dev/zero > log"],
  ["made many small files", "rm in/data; i=0; while echo $((i += 1)) > log$i; do :; done"],
])("a run that filled the workspace's disk and %s is undone", async (_, script) => {
  const { stdout } = await withOwnMounts(`
    mkdir ../small; mount -t tmpfs -o size=1m,mode=700 none ../small; cd ../small; echo hello > README; mkdir in; seq 50000 > in/data
    "$CLI" run --scope off --undo -- bash -c '${script}' || true
    "$CLI" undo > /dev/null; ls -A; cat README; wc -l < in/data`);
  expect(stdout).toBe("README\nin\nhello\n50000");
});

test("where the snapshots lie on the disk that the run filled, its file goes without a copy, and is named", async () => {
  const { stdout, stderr } = await withOwnMounts(`
    mkdir ../small; mount -t tmpfs -o size=16m,mode=700 none ../small; mkdir ../small/app; cd ../small/app
    mkdir -p ../state ~/.local/state; mount --bind ../state ~/.local/state; echo hello > README
    "$CLI" run --scope off --undo -- bash -c 'echo more >> README; mkdir many; touch many/{1..1500}; cat /dev/urandom > log' || true
    "$CLI" undo > /dev/null; ls -A; cat README`);
  expect(stdout).toBe("README\nhello");
  expect(stderr).toMatch(/went without a copy:\n +log/);
});

test("on tmpfs, where a write through a mapping changes no time, it is saved all the same", async () => {
  const write = (text) =>
    `python3 -c 'import mmap; f = open("db", "r+b"); m = mmap.mmap(f.fileno(), 0); m[0]; m[:3] = b"${text}"'`;
  const { stdout } = await withOwnMounts(`
    mkdir ../memory; mount -t tmpfs -o mode=700 none ../memory; cd ../memory; echo one > db; sleep 0.1
    "$CLI" run --scope off --undo -- true; ${write("two")}
    "$CLI" run --scope off --undo -- rm db
    "$CLI" undo > /dev/null; cat db`);
  expect(stdout).toBe("two");
});
