import { execa } from "execa";
import { expect, test } from "vitest";
import { CLI } from "../support/cage.js";
import { makeHome } from "../support/home.js";

// A checkout takes over half of the disk, which is mounted where no other process sees it.
const SCRIPT = `mkdir ../disk; mount -t tmpfs -o size=16m,mode=700 none ../disk; state=$(realpath ../disk)/state
  head -c 3M /dev/urandom >asset; git add asset; git commit -qm asset
  checkout() { "$CLI" checkout --state-dir "$state" "$@"; }
  code() { checkout --json "$@" | grep -m1 '"code"' | tr -dc A-Z_; echo; }
  id=$(checkout create --repo .)
  code create --repo .
  "$CLI" run --scope off --state-dir "$state" --checkout "$id" -- sh -c 'cat /dev/urandom >big' || true
  code diff "$id"
  checkout reset "$id"
  checkout diff "$id"
  ls "$state"/checkouts/v1/*/work/{asset,big} 2>/dev/null | wc -l`;

test("a checkout without room is DISK_FULL, and one that has filled the disk can be reset", async () => {
  const { project, env } = makeHome();
  const options = { cwd: project, env: { ...env, CLI }, extendEnv: false };
  const { stdout } = await execa("unshare", ["--mount", "bash", "-ec", SCRIPT], options);
  expect(stdout).toBe("DISK_FULL\nDISK_FULL\n1");
});
