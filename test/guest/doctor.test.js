import { expect, test } from "vitest";
import { enableLinger, FROM, listUnits, setUpUser } from "./machine.js";

test("under a user manager doctor finds every guarantee enforced, and leaves no unit", async () => {
  await enableLinger();
  const { runcage } = await setUpUser(FROM.bare);
  const { ok, guarantees } = JSON.parse((await runcage("doctor", "--json", "--profile", "tools")).stdout);
  expect(guarantees.filter(({ status }) => status !== "enforced")).toEqual([]);
  expect([ok, guarantees.map(({ name }) => name)]).toEqual([true, expect.arrayContaining(["systemd scope"])]);
  await expect.poll(listUnits).toEqual([]);
});
