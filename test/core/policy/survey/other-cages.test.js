import { chmodSync, rmSync } from "node:fs";
import { expect, test } from "vitest";
import { gc, loadConfig } from "../../../../src/index.js";
import { expectAccess, furnish, pathIn, warningOf } from "../../../support/access.js";
import { cageIn } from "../../../support/cage.js";
import { makeHome } from "../../../support/home.js";

async function afterAnotherCage() {
  const config = JSON.stringify({ stateDir: "~/projects/app/var/state", workspaceRoot: "~/jobs" });
  const place = furnish(makeHome(), { files: { "ci/cage.json": config, "ci/other.json": "{}" } });
  chmodSync(pathIn(place, "ci/cage.json"), 0o600);
  const other = await cageIn(place, await loadConfig(pathIn(place, "ci/cage.json")));
  expect((await other.sh("true")).ok).toBe(true);
  return furnish(place, { files: ["~/jobs/job/acme"] });
}

test("the config and the state that another cage has run with are closed", async () => {
  const place = await afterAnotherCage();
  for (const config of [{ read: ["~"] }, { profile: "tools", writeAllowlist: ["~/projects"], stateDir: "~/third" }]) {
    const made = await cageIn(place, config);
    const closed = ["ci/cage.json", "var/state/audit.jsonl", "~/jobs/job/acme"];
    await expectAccess(made, { closed, writable: ["ci/other.json"], readOnly: ["~/notes/todo.txt"] });
    const { stdout } = await made.sh(`mv ${place.project}/ci ${place.project}/old && echo moved; find ${place.home}`);
    expect(stdout).toContain("other.json");
    expect(stdout).not.toMatch(/moved|acme|audit\.jsonl/);
  }
});

test("the name of a config that is gone stays reserved until gc", async () => {
  const place = await afterAnotherCage();
  rmSync(pathIn(place, "ci/cage.json"));
  const made = await cageIn(place);
  await expectAccess(made, { reserved: ["ci/cage.json"] });
  await gc(made.settings.stateDir);
  await expectAccess(made, { creatable: ["ci/cage.json"] });
});

test("a cage that cannot leave its record says so", async () => {
  const place = furnish(makeHome(), { files: ["~/.local/"] });
  chmodSync(pathIn(place, "~/.local"), 0o500);
  const { sh } = await cageIn(place, { stateDir: "~/state" });
  expect(warningOf(await sh("true"), "CAGE_NOT_RECORDED")).toContain(`${place.home}/state`);
});
