import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { setUp } from "../support/cage.js";
import { SECRET } from "../support/home.js";

test("root's run can open nothing in /etc that is not world-readable", async () => {
  const others = ["(", "-type", "f", "-o", "-type", "d", ")", "!", "-perm", "-o=r", "-printf", "%p\\0"];
  const paths = execFileSync("find", ["/etc", ...others], { encoding: "utf8" })
    .split("\0")
    .filter(Boolean);
  const { cage } = await setUp();
  // Each file is opened and closed; not a byte is read.
  const script = 'for path; do [[ -f $path ]] && true < "$path" && echo "$path"; done 2>/dev/null';
  const { stdout } = await cage.run(["bash", "-c", script, "bash", ...paths, "/etc/passwd"]);
  expect(paths.length).toBeGreaterThan(1);
  expect(stdout, `opened ${stdout}`).toBe("/etc/passwd\n");
});

// Only root can read the environment of a process that has made itself undumpable.
test("the helper's own environment is empty", async () => {
  const { cage } = await setUp({}, { env: { DEPLOY_TOKEN: SECRET } });
  const live = await cage.spawn(["bash", "-c", "echo $PPID $$; read -r"]);
  const pids = String(await new Promise((resolve) => live.stdout.once("data", resolve))).match(/\d+/g);
  const [helper, command] = pids.map((pid) => readFileSync(`/proc/${pid}/environ`).length);
  expect(command).toBeGreaterThan(0);
  expect(helper, "bytes in the helper's environment").toBe(0);
});
