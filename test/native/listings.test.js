import { join } from "node:path";
import { expect, test } from "vitest";
import { cageIn, NO_PRELOAD } from "../support/cage.js";
import { makeHome, scratch, writeFiles } from "../support/home.js";

test("a readable home can be listed, but not the state in it", async () => {
  const place = makeHome();
  writeFiles(place.home, { "jobs/state/checkouts/acme": "", "jobs/runs/other/acme": "", "jobs/plan.txt": "" });
  const tools = { profile: "tools", stateDir: "~/jobs/state", workspaceRoot: "~/jobs/runs" };
  for (const config of [tools, { ...tools, ...NO_PRELOAD }]) {
    const { sh } = await cageIn(place, config);
    const { stdout } = await sh(`
      touch mine; ls; cd ${place.home}; find .; sh -c 'echo jobs/*'
      ls jobs/state/checkouts jobs/runs/other; cd jobs/runs/other && ls
      python3 -c 'import os; print(os.listdir(os.open(".", os.O_RDONLY)))'`);
    expect(stdout).not.toContain("acme");
    expect(stdout.split("\n")).toEqual(
      expect.arrayContaining(["mine", "./notes/todo.txt", "./jobs/plan.txt", "jobs/plan.txt jobs/runs jobs/state"]),
    );
  }
});

test("runs' directories in /tmp cannot be listed, and what the run makes there can", async () => {
  const workspaceRoot = scratch("/tmp");
  writeFiles(workspaceRoot, { "other/acme": "" });
  const { sh } = await cageIn(makeHome(), { workspaceRoot });
  const { stdout } = await sh(`ls ${join(workspaceRoot, "other")}; cd "$(mktemp -d -p /tmp)"; touch mine; ls`);
  expect(stdout).toBe("mine\n");
});
