import { existsSync, readdirSync, rmSync } from "node:fs";
import { expect, test } from "vitest";
import { changeRefs, readRefs, readStash } from "../../../src/core/git/refs.js";
import { writeFiles } from "../../support/home.js";

const reason = "taken back";

/** What holds however refs are stored. `make` gives a new repository. */
export function testRefs(make) {
  function setUp() {
    const place = make();
    const first = place.git("rev-parse", "HEAD");
    place.git("commit", "-qm", "second", "--allow-empty");
    place.git("branch", "packed", first);
    place.git("pack-refs", "--all");
    place.git("worktree", "add", "-q", "../side", "-b", "side");
    const { caged, worktrees } = place.open();
    const read = async () => Object.fromEntries(await readRefs(caged, { worktrees }));
    const change = (...changes) => changeRefs(caged, changes, { reason, worktrees });
    return { ...place, first, second: place.git("rev-parse", "HEAD"), caged, read, change };
  }

  test("the refs and HEADs of every worktree are read, also without the objects", async () => {
    const { git, read, first, second, common } = setUp();
    git("symbolic-ref", "refs/remotes/origin/HEAD", "refs/heads/packed");
    git("-C", "../side", "update-ref", "refs/bisect/bad", first);
    git("-C", "../side", "switch", "-q", "--detach");
    const all = {
      HEAD: "ref: refs/heads/main",
      "refs/heads/main": second,
      "refs/heads/packed": first,
      "refs/heads/side": second,
      "refs/remotes/origin/HEAD": "ref: refs/heads/packed",
      "worktrees/side/HEAD": second,
      "worktrees/side/refs/bisect/bad": first,
    };
    expect(await read()).toEqual(all);
    for (const name of readdirSync(`${common}/objects`)) rmSync(`${common}/objects/${name}`, { recursive: true });
    expect(await read()).toEqual(all);
  });

  test("the stash is read with its messages, the newest first", async () => {
    const { git, caged, project } = setUp();
    expect(await readStash(caged)).toEqual([]);
    for (const message of ["older", "the newer one"]) {
      writeFiles(project, { README: message });
      git("stash", "-qm", message);
    }
    expect(await readStash(caged)).toEqual([
      { id: git("rev-parse", "stash@{0}"), message: "On main: the newer one" },
      { id: git("rev-parse", "stash@{1}"), message: "On main: older" },
    ]);
  });

  test("refs are moved, made and deleted, HEADs with them, and no hook runs", async () => {
    const { git, read, change, first, second, common } = setUp();
    writeFiles(common, { "hooks/reference-transaction": `#!/bin/sh\ntouch ${common}/ran\nexit 1\n` });
    const unexpected = await change(
      { name: "refs/heads/main", expected: second, value: first },
      { name: "HEAD", expected: "ref: refs/heads/main", value: second },
      { name: "refs/heads/packed", expected: first, value: undefined },
      { name: "refs/heads/packed/below", expected: undefined, value: first },
      { name: "refs/heads/side", expected: second, value: undefined },
      { name: "worktrees/side/HEAD", expected: "ref: refs/heads/side", value: "ref: refs/heads/main" },
    );
    expect(unexpected).toEqual([]);
    expect(await read()).toEqual({
      HEAD: second,
      "refs/heads/main": first,
      "refs/heads/packed/below": first,
      "worktrees/side/HEAD": "ref: refs/heads/main",
    });
    expect(git("reflog", "-1", "--format=%gs", "main")).toBe(reason);
    expect(existsSync(`${common}/ran`)).toBe(false);
  });

  test("if one ref is not as expected, it is named and none is changed", async () => {
    const { read, change, first, second } = setUp();
    const before = await read();
    const unexpected = await change(
      { name: "refs/heads/main", expected: second, value: first },
      { name: "HEAD", expected: "ref: refs/heads/side", value: "ref: refs/heads/packed" },
    );
    expect(await read(), "a ref was changed").toEqual(before);
    expect(unexpected).toEqual(["HEAD"]);
  });

  test("a ref that moves at the last moment is kept, and so are the others", async () => {
    const { git, read, caged, first, second } = setUp();
    const late = caged.with({});
    late.run = (args, input) => {
      if (args[0] === "update-ref") git("branch", "-f", "packed", second);
      return caged.run(args, input);
    };
    const changes = [
      { name: "refs/heads/main", expected: second, value: first },
      { name: "refs/heads/packed", expected: first, value: undefined },
    ];
    const error = await changeRefs(late, changes, { reason }).catch((thrown) => thrown);
    expect(await read(), "a ref was changed").toMatchObject({ "refs/heads/main": second, "refs/heads/packed": second });
    expect(error).toMatchObject({ code: "GIT_FAILED" });
  });

  return setUp;
}
