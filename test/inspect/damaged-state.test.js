import { execFileSync } from "node:child_process";
import { existsSync, lstatSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { readLog, verifyLog } from "../../src/core/audit/log-reader.js";
import { AUDIT_LOG, HOMES, RUN_DIRECTORIES, SIGNING_KEY } from "../../src/core/state/kinds.js";
import { gc } from "../../src/index.js";
import { allKinds } from "../../src/inspect/stored-kinds.js";
import { cageIn } from "../support/cage.js";
import { makeHome } from "../support/home.js";
import { restoreSample } from "../support/version-1.js";

const CONTENTS = { garbage: Buffer.from("ff00fe0a7b0a", "hex"), empty: "", "the wrong shape": '{"path":[1]}\n' };
const DAMAGES = [...Object.keys(CONTENTS), "a directory"];
/** For a kind of which the set-up below leaves no entry. */
const MADE_UP_KEYS = [20, 32, 64].flatMap((length) => ["a".repeat(length), `${"a".repeat(length)}.json`]);
/** The run below has to read these, so it must find the damage. */
const READ_BY_RUN = ["signers", "live", "digests", "held", "history", "snapshots/v1"];

/** A stateDir that has seen much use, and `restore`, which brings it back to that. */
async function usedState() {
  const place = makeHome();
  for (const sample of ["held", "checkout", "conversation", "snapshot"]) restoreSample(sample, place);
  const made = await cageIn(place, { undo: true });
  const { stateDir } = made.settings;
  expect((await made.sh("cat ~/../../audit.jsonl; git switch -q main")).ok).toBe(true);
  const backup = join(place.root, "backup");
  execFileSync("cp", ["-a", stateDir, backup]);
  function restore() {
    rmSync(stateDir, { recursive: true });
    execFileSync("cp", ["-a", backup, stateDir]);
  }
  // A cage remembers the key and the digests, so each run gets a new one.
  const run = async () => (await cageIn(place, { undo: true })).sh("git commit -q --allow-empty -m more; date >note");
  return { stateDir, restore, run };
}

function damage(path, how) {
  rmSync(path, { recursive: true, force: true });
  mkdirSync(how === "a directory" ? join(path, "inside") : dirname(path), { recursive: true });
  if (how !== "a directory") writeFileSync(path, CONTENTS[how]);
}

function filesOf(stateDir, kind) {
  const top = join(stateDir, kind.path);
  if (!kind.key) return [top];
  // A kept HOME has a link to the project, which Node's own walk would follow.
  const found = existsSync(top) ? execFileSync("find", [top, "-type", "f", "-print0"], { encoding: "utf8" }) : "";
  const files = found.split("\0").slice(0, -1);
  return files.length > 0 ? files : MADE_UP_KEYS.filter((key) => kind.key.test(key)).map((key) => join(top, key));
}

async function expectWholeRun({ stateDir, run }, what) {
  const result = await run().catch((cause) => Promise.reject(new Error(`with ${what}: ${cause.message}`, { cause })));
  expect(result.ok, `${what}: ${result.stderr}`).toBe(true);
  expect(result.signature, what).toBeDefined();
  const entries = await readLog(stateDir, { id: result.id });
  expect(entries.at(-1).event, what).toBe("end");
  return result.warnings.map(({ code }) => code);
}

const ALL_KINDS = await allKinds();

test("all that lies in a used stateDir has a row in the table", async () => {
  const { stateDir } = await usedState();
  const tops = ALL_KINDS.map(({ path }) => path.split("/")[0]);
  expect(readdirSync(stateDir).filter((name) => !tops.includes(name))).toEqual([]);
});

const recoverable = ALL_KINDS.filter((kind) => kind !== AUDIT_LOG && kind !== SIGNING_KEY);

test.for(recoverable.map((kind) => [kind.path, kind]))("damage in %s costs no run its report", async ([, kind]) => {
  const state = await usedState();
  for (const how of DAMAGES) {
    for (const path of filesOf(state.stateDir, kind)) damage(path, how);
    const codes = await expectWholeRun(state, how);
    if (READ_BY_RUN.includes(kind.path)) expect(codes, how).toContain("STATE_DAMAGED");
    await gc(state.stateDir);
    state.restore();
  }
  damage(join(state.stateDir, kind.path), "garbage");
  // These two hold no records but the run's own directories, whose place is checked before anything starts.
  if (kind === HOMES || kind === RUN_DIRECTORIES) {
    await expect(state.run()).rejects.toMatchObject({ code: "STATE_UNAVAILABLE", started: false });
  } else {
    await expectWholeRun(state, "a file in the place of all of it");
  }
});

test("a damaged signing key stops every run, and is never replaced", async () => {
  const { stateDir, run } = await usedState();
  const path = join(stateDir, SIGNING_KEY.path);
  for (const how of DAMAGES) {
    damage(path, how);
    const { ino } = lstatSync(path);
    await expect(run(), how).rejects.toMatchObject({ code: "AUDIT_FAILED", message: expect.stringContaining(path) });
    expect(lstatSync(path).ino).toBe(ino);
  }
  rmSync(path, { recursive: true });
  expect((await run()).ok).toBe(true);
});

test("a damaged audit log stays in its place, where verifying it finds the damage", async () => {
  const state = await usedState();
  const path = join(state.stateDir, AUDIT_LOG.path);
  damage(path, "garbage");
  await expectWholeRun(state, "garbage");
  expect(readFileSync(path).subarray(0, CONTENTS.garbage.length)).toEqual(CONTENTS.garbage);
  expect((await verifyLog(state.stateDir)).ok).toBe(false);
  damage(path, "a directory");
  await expect(state.run()).rejects.toMatchObject({ code: "AUDIT_FAILED" });
});
