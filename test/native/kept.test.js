import { randomUUID } from "node:crypto";
import { existsSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { cageIn } from "../support/cage.js";
import { makeHome, scratch, writeFiles } from "../support/home.js";
import { keeperOf } from "../support/processes.js";

/** A project on the mount of `shared`, so that `mv` renames, and a free name there. */
async function besides(shared) {
  const cwd = scratch(shared);
  const place = makeHome();
  writeFiles(cwd, { "src/data/file": "precious", "src/note": "precious", ".env": "" });
  place.git("init", "-q", cwd);
  const aside = `${shared}/runcage-test-${randomUUID()}`;
  onTestFinished(() => ["", "-own", "-theirs"].forEach((end) => rmSync(aside + end, { recursive: true, force: true })));
  return { ...(await cageIn(place, {}, { cwd })), cwd, aside };
}

/** The one place that the report names, and the files there. */
function keptBy({ warnings }) {
  const kept = warnings.filter(({ code }) => code === "FILES_KEPT");
  expect(kept, "warnings of kept files").toHaveLength(1);
  const [, path] = /kept in (\S+):/.exec(kept[0].message);
  onTestFinished(() => rmSync(path, { recursive: true, force: true }));
  return { path, names: readdirSync(path, { recursive: true }).sort() };
}

test.each(["/tmp", "/dev/shm"])("the user's directory that a run renames into %s is kept", async (shared) => {
  const { sh, aside } = await besides(shared);
  const result = await sh(`mv src/data ${aside}; echo x > ${aside}-own`);
  expect(keptBy(result)).toEqual({ path: aside, names: ["file"] });
  expect(existsSync(`${aside}-own`)).toBe(false);
});

test.each([
  ["/dev/shm", "/var/tmp", (aside) => `mv src/data ${aside}; echo x > src/own; mv src/own ${aside}-own`, ["file"]],
  [
    "$TMPDIR",
    "/dev/shm",
    () => "cat src/note > $TMPDIR/own; mv src/data $TMPDIR",
    ["tmp", "tmp/data", "tmp/data/file"],
  ],
])("the copy that mv makes in %s, on another mount, is kept like the user's own", async (_, mount, script, names) => {
  const { sh } = await besides(mount);
  expect(keptBy(await sh(script(`/dev/shm/runcage-test-${randomUUID()}`))).names).toEqual(names);
});

test("a directory that the run made in /tmp stays in its place, closed to others, if a file of the user's is in it", async () => {
  const { sh, aside } = await besides("/tmp");
  const result = await sh(
    `mkdir -p ${aside}/{a,b}; touch ${aside}/a/own; mv src/note ${aside}/a; ln src/data/file ${aside}/b`,
  );
  expect(keptBy(result)).toEqual({ path: aside, names: ["a", "a/note", "a/own", "b", "b/file"] });
  expect(statSync(aside).mode & 0o777).toBe(0o700);
});

test("what a run renames into its TMPDIR is kept, and no later run sweeps it", async () => {
  const { sh } = await besides("/tmp");
  const { path, names } = keptBy(await sh("mv src/data $TMPDIR; touch $TMPDIR/own"));
  expect(names).toEqual(["tmp", "tmp/data", "tmp/data/file"]);
  await sh("true");
  expect(readFileSync(`${path}/tmp/data/file`, "utf8")).toBe("precious");
});

test("a later run sweeps /tmp of what a run made whose keeper and broker were killed, and of nothing else", async () => {
  const { sh, cwd, aside } = await besides("/tmp");
  const run = sh(`mkdir ${aside}; touch ${aside}/own ${aside}-theirs; echo report > ${aside}-own; mv src/note ${aside}
    echo $PPID > src/pid; mv src/pid src/ready; exec sleep 5`);
  await vi.waitUntil(() => existsSync(`${cwd}/src/ready`), { timeout: 60_000 });
  rmSync(`${aside}-theirs`);
  await new Promise((resolve) => setTimeout(resolve, 20));
  writeFileSync(`${aside}-theirs`, "another program's");
  const broker = Number(readFileSync(`${cwd}/src/ready`, "utf8"));
  const pids = [broker, keeperOf(broker)];
  for (const signal of ["SIGSTOP", "SIGKILL"]) for (const pid of pids) process.kill(pid, signal);
  expect((await run).outcome).toBe("lost");
  const { warnings } = await sh("true");
  expect(existsSync(`${aside}-own`), "the dead run's entry").toBe(false);
  const [, saved] = /It is now (\S+)\. /.exec(warnings.find(({ code }) => code === "TMP_KEPT").message);
  onTestFinished(() => rmSync(dirname(saved), { recursive: true }));
  expect(readFileSync(saved, "utf8")).toBe("report\n");
  expect(readdirSync(aside)).toEqual(["note", "own"]);
  expect(existsSync(`${aside}-theirs`), "another program's entry").toBe(true);
});
