import { chmodSync } from "node:fs";
import { expect, test } from "vitest";
import { furnish, pathIn } from "../../../support/access.js";
import { makeHome } from "../../../support/home.js";
import { areasFor } from "../support.js";

const REFUSED = {
  "is the home root or above it": [/home root/, "~/", "~/..", "/"],
  "is a system directory": [/system directory/, "/usr", "/etc", "/usr/share/doc", "/tmp", "/proc/sys"],
  "lies in a closed area": [/closed area/, "~/.ssh", "~/.aws/sso"],
  "lies in a protected area": [/protected area/, "~/.config/tool"],
  "cannot be written": [/not writable by this user/, "~/frozen"],
  "is no directory": [/does not exist|not a directory/, "~/missing", "README"],
};

test.each(Object.keys(REFUSED))("a workspace that %s is refused", (fault) => {
  const place = furnish(makeHome(), { files: ["~/.aws/sso/", "~/.config/tool/", "~/frozen/"] });
  chmodSync(pathIn(place, "~/frozen"), 0o555);
  const [message, ...names] = REFUSED[fault];
  expect(areasFor(place, { workspace: "~/notes" }).problems).toEqual([]);
  for (const name of names) {
    const [problem] = areasFor(place, { workspace: pathIn(place, name) }).problems;
    expect(problem?.message ?? "accepted", `${name} is not refused for that`).toMatch(message);
    expect(problem.code).toBe("WORKSPACE_INVALID");
  }
});

test("the workspace is the nearest checkout below the home root, or else the current directory", () => {
  const place = furnish(makeHome(), { files: ["~/.git/", "~/.worktrees/one/.git/"] });
  const from = (name) => areasFor(place, {}, { cwd: pathIn(place, name) });
  expect(from("services/api")).toMatchObject({ site: { roots: { workspace: place.project } }, problems: [] });
  for (const name of ["~/notes", "~/.worktrees/one"]) {
    expect(from(name)).toMatchObject({ site: { roots: { workspace: pathIn(place, name) } }, problems: [] });
  }
  expect(from("~/").problems).toMatchObject([{ code: "WORKSPACE_INVALID" }]);
});
