import { chownSync, readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { cageIn, setUp } from "../support/cage.js";
import { expectOutcomes } from "../support/probe.js";

test("started by root, neither the command nor the broker has a capability", async () => {
  const { sh, cage, project } = await setUp({}, { files: { "src/theirs": "" } });
  expect(readFileSync("/proc/self/status", "utf8")).not.toMatch(/^CapEff:\t0+$/m);
  const { stdout } = await sh("cat /proc/self/status /proc/$PPID/status | grep ^Cap | cut -f2 | sort -u");
  expect(stdout, "capability sets").toBe("0000000000000000\n");
  chownSync(`${project}/src/theirs`, 65534, 65534);
  await expectOutcomes(cage, {
    'os.chown("README", 1, 1)': "EPERM",
    'open("src/theirs", "w")': "EACCES",
    'open("new", "w")': "ok",
  });
});

test("root is refused a workspace that only its privileges could write", async () => {
  const place = await setUp();
  chownSync(place.project, 65534, 65534);
  await expect(cageIn(place)).rejects.toMatchObject({
    code: "WORKSPACE_INVALID",
    message: expect.stringMatching(/not writable/),
  });
});
