import { spawnSync } from "node:child_process";
import { expect, test } from "vitest";
import { CLI } from "../support/cage.js";
import { makeHome, scratch, SECRET, writeFiles } from "../support/home.js";

/** Runs a script in a cage whose whole home lies in the lower layer of an overlay, as in a fresh container. */
function onOverlay(script, { at, afterwards = "true" } = {}) {
  const { root, env } = makeHome();
  const layers = scratch("/dev/shm");
  writeFiles(layers, { "upper/": "", "work/": "" });
  const mount = `mount -t overlay -o userxattr,lowerdir=$1,upperdir=$2/upper,workdir=$2/work none ${at ?? root}
    export HOME=${at ?? root}/home; cd $HOME/projects/app; setpriv --inh-caps -all --ambient-caps -all node "$3" run -- bash -ec "$4"; ${afterwards}`;
  const args = [
    "--user",
    "--map-current-user",
    "--keep-caps",
    "--mount",
    "bash",
    "-ec",
    mount,
    "-",
    root,
    layers,
    CLI,
    script,
  ];
  const { RUNCAGE_MAX_LANDLOCK_ABI } = process.env;
  return spawnSync("unshare", args, { env: { ...env, RUNCAGE_MAX_LANDLOCK_ABI }, encoding: "utf8" });
}

test("the first run on a lower layer makes files and programs, and commits, and secrets stay closed", () => {
  const result = onOverlay(`echo edit >> src/main.c; touch one two services/three; mkdir build; chmod +x README
    cp /bin/true tool; ./tool; mv tool build; git add -A; git commit -qm edit; echo committed
    grep KEY .env services/api/.env || echo closed`);
  expect(result.stdout, result.stderr).toBe("committed\nclosed\n");
  expect(result.stderr).not.toContain(SECRET);
});

test("a file of the lower layer that the run renames into /tmp is kept", () => {
  const result = onOverlay("mv src/main.c /tmp/aside; mv README $TMPDIR; touch /tmp/own", {
    at: "/tmp",
    afterwards: "cat /tmp/aside /tmp/runcage-*/kept-*/tmp/README; test ! -e /tmp/own",
  });
  expect(result, result.stderr).toMatchObject({ status: 0, stdout: "int main(void) { return 0; }\nhello\n" });
});
