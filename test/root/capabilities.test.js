import { once } from "node:events";
import { chownSync, readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { cageIn, setUp } from "../support/cage.js";
import { expectOutcomes } from "../support/probe.js";
import { statusOf } from "../support/processes.js";

test("started by root, neither the command nor the broker has a capability", async () => {
  const { cage, project } = await setUp({}, { files: { "src/theirs": "" } });
  expect(readFileSync("/proc/self/status", "utf8")).not.toMatch(/^CapEff:\t0+$/m);
  const live = await cage.spawn(["sh", "-c", "echo $$ $PPID; read -r line"]);
  const [printed] = await once(live.stdout, "data");
  const pids = String(printed).trim().split(" ");
  const sets = pids.flatMap((pid) => ["Inh", "Prm", "Eff", "Bnd", "Amb"].map((set) => statusOf(pid, `Cap${set}`)));
  await live.stop();
  expect(sets, "capability sets").toEqual(Array(10).fill("0000000000000000"));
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
