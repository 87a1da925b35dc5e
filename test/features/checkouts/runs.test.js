import { existsSync, rmSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { expect, test } from "vitest";
import { gc } from "../../../src/index.js";
import { cageIn } from "../../support/cage.js";
import { answer, setUpFake } from "../../support/codex.js";
import { backdate } from "../../support/home.js";
import { failure, withRepository } from "./support.js";

test.each(["project", "tools"])(
  "in %s a checkout is its run's workspace, and closed to every other",
  async (profile) => {
    const { checkout, inside, sh, project } = await withRepository(
      "echo PORT=1 > .env; git add -f .env; git commit -qm env",
      { profile },
    );
    const [mine, other] = await Promise.all([checkout(), checkout()]);
    const work =
      "pwd; cat .env; mkdir -p .vscode; touch AGENTS.md .vscode/tasks.json; cp /bin/true new; ./new; git commit -qm x --allow-empty";
    expect(await inside(mine, work)).toBe(`${mine.path}\nPORT=1\n`);
    const reach = `cat ${other.path}/a || cat ../base.git/HEAD || touch ${other.path}/x || touch ../x || touch ${project}/x`;
    expect(await sh(reach, { checkout: mine })).toMatchObject({ ok: false, evidence: { baseCommit: mine.baseCommit } });
    expect((await sh(`cat ${mine.path}/a`)).stderr).toContain("Permission denied");
  },
);

test("in project a checkout has a HOME of its own, until it is reset", async () => {
  const { checkout, inside, sh } = await withRepository("", { profile: "project" });
  const made = await checkout();
  await inside(made, "touch ~/note");
  await inside(made, "test -e ~/note");
  expect((await sh("test -e ~/note")).ok).toBe(false);
  await made.reset();
  await inside(made, "test ! -e ~/note");
});

test("the text profile refuses a checkout", async () => {
  const place = await withRepository();
  const { cage } = await cageIn(place, { profile: "text" });
  const refusal = failure("CONFIG_INVALID", "text profile");
  await expect(cage.checkout({ repo: "." })).rejects.toMatchObject(refusal);
  await expect(cage.run(["true"], { checkout: await place.checkout() })).rejects.toMatchObject(refusal);
});

test("a checkout outlives its cage, and is not reset or removed under a run", async () => {
  const place = await withRepository();
  const first = await place.checkout();
  await place.cage.close();
  const { cage } = await cageIn(place, { profile: "tools" });
  const checkout = await cage.checkout({ id: first.id });
  const live = await cage.spawn(["cat"], { checkout });
  await expect(first.reset()).rejects.toMatchObject({ code: "CHECKOUT_BUSY" });
  await expect(first.dispose()).rejects.toMatchObject({ code: "CHECKOUT_BUSY" });
  expect(String(await first.diff())).toBe("");
  await live.stop();
  await expect(cage.run(["true"], { checkout, cwd: "missing" })).rejects.toThrow();
  await Promise.all([first.dispose(), first.dispose()]);
  for (const use of [
    checkout.diff,
    checkout.reset,
    () => cage.run(["true"], { checkout }),
    () => cage.checkout({ id: first.id }),
  ])
    await expect(use()).rejects.toMatchObject({ code: "CHECKOUT_NOT_FOUND" });
});

test("gc removes abandoned and half-made checkouts, but none that is new or in use", async () => {
  const { checkout, cage, stateDir } = await withRepository();
  const all = await Promise.all([checkout(), checkout(), checkout(), checkout()]);
  const [abandoned, half, busy] = all.map(({ path }) => dirname(path));
  const live = await cage.spawn(["cat"], { checkout: all[2] });
  rmSync(`${half}/base-commit`);
  backdate(8, `${abandoned}/uses`, `${busy}/uses`, half);
  const listed = await gc(stateDir, { dryRun: true });
  expect(listed.removed.map(({ path }) => path).sort()).toEqual([abandoned, half].sort());
  expect(await gc(stateDir)).toEqual({ removed: listed.removed, failed: [] });
  expect(all.map(({ path }) => existsSync(path))).toEqual([false, false, true, true]);
  await live.stop();
});

test("a checkout whose record is damaged keeps its work, and the next run tells of the damage", async () => {
  const { checkout, cage, inside, stateDir } = await withRepository();
  const made = await checkout();
  await inside(made, "echo work > new");
  writeFileSync(`${dirname(made.path)}/base-commit`, "");
  const { warnings } = await cage.run(["true"], { checkout: made });
  expect(warnings.map(({ code }) => code)).toContain("STATE_DAMAGED");
  expect((await gc(stateDir)).removed.filter(({ kind }) => kind === "checkout")).toEqual([]);
  const again = await cage.checkout({ id: made.id });
  expect(again.baseCommit).toBe(made.baseCommit);
  expect(String(await again.diff())).toContain("+work");
});

test("a hard link that a run left in its checkout does not open a later secret", async () => {
  const config = { profile: "tools", writeAllowlist: ["~/projects/app"] };
  const { checkout, inside, outside, sh, project } = await withRepository("echo later > lib/draft", config);
  const made = await checkout();
  await inside(made, `ln ${project}/lib/draft copy`);
  outside("mv lib/draft lib/.env");
  const { stdout } = await sh("cat copy; echo new > new; cat new a", { checkout: made });
  expect(stdout).toBe("new\none\n");
});

test("Codex works in a checkout, and its reply lists what it changed there", async () => {
  const { project } = await withRepository();
  const { cage, play } = await setUpFake();
  const checkout = await cage.checkout({ repo: project });
  await cage.run(["sleep", "0.02"], { checkout });
  const reply = await play(`echo more >> a; git add a; ${answer("ok")}`, { checkout, keepWorkspace: true });
  expect(reply).toMatchObject({ files: [{ path: "a", bytes: 9 }], workspace: checkout.path });
  expect(String(await checkout.diff())).toContain("+more");
  const files = [{ name: "a", content: "" }];
  await expect(play("true", { checkout, files })).rejects.toMatchObject({ code: "FILES_UNSUPPORTED" });
});
