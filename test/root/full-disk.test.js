import { execa } from "execa";
import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { CLI, makeHome, writeFiles } from "../support/home.js";

/** A bash script with `$DISK`, a disk of 8 MiB that no other process sees. `runcage` keeps its state there. */
async function withSmallDisk(script) {
  const { root, home, project, env } = makeHome();
  const DISK = join(root, "disk");
  mkdirSync(DISK);
  writeFiles(home, { ".config/runcage/config.json": JSON.stringify({ stateDir: join(DISK, "state") }) });
  const prelude = `mount -t tmpfs -o size=8m,mode=700 none "$DISK" || exit
    runcage() { "${process.execPath}" "$CLI" "$@"; }
    fill() { cat /dev/zero >"$DISK/filler" 2>/dev/null; }`;
  const options = { cwd: project, env: { ...env, CLI, DISK }, extendEnv: false, reject: false, all: true };
  return execa("unshare", ["--mount", "bash", "-c", `${prelude}\n${script}`], options);
}

test("runs that are live when the disk fills keep their reports and their audit entries", async () => {
  const { all } = await withSmallDisk(`
    for n in $(seq 6); do
      runcage run --report ../report$n -- sh -c "touch src/ready$n; until [ -e src/go ]; do sleep 0.1; done; cat .env" &
    done
    until [ $(ls src | grep -c ready) = 6 ]; do sleep 0.1; done
    fill
    while sleep 0.01; do cat /dev/zero >>"$DISK/filler" 2>/dev/null; done & filler=$!
    touch src/go; wait $(jobs -p | grep -vx $filler); kill $filler
    echo "reports: $(cat ../report? | grep -c '"outcome": "exited"'), ends: $(runcage log | grep -c ' end ')"
    runcage log --verify`);
  expect(all).toContain("reports: 6, ends: 6");
  expect(all).toContain("Intact");
});

test.for(["run -- true", "run --undo -- true", "checkout create --repo ."])(
  "on a full disk, %s gives DISK_FULL",
  async (command) => {
    const { all } = await withSmallDisk(`runcage run -- echo control; fill; runcage ${command}`);
    expect(all).toMatch(/^control\n.*DISK_FULL/s);
  },
);

test("a run that closes a directory cannot hide in it from its disk limit", async () => {
  const hide = "mkdir ~/closed; exec 3>~/closed/a; chmod 0 ~/closed; head -c 4M /dev/zero >&3; sleep 10";
  const asUser = `chown -R 65534:65534 "$(dirname "$DISK")"; setpriv --reuid 65534 --regid 65534 --clear-groups`;
  const run = `${process.execPath} "$CLI" run --disk 2MiB -- bash -c '${hide}'`;
  const { all } = await withSmallDisk(`${asUser} ${run}`);
  expect(all).toContain("ended at its disk limit");
});
