// What the first release stored in stateDir must be usable in every release. Never write the samples anew.
import { existsSync, lstatSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { setUp } from "../support/cage.js";
import { setUpFakeTalk } from "../support/conversations.js";
import { restoreSample } from "../support/version-1.js";
import { cliHome } from "./support.js";

function homeWith(sample) {
  const made = cliHome();
  restoreSample(sample, made);
  const stateDir = join(made.home, ".local/state/runcage");
  return {
    ...made,
    read: (name) => readFileSync(join(made.project, name), "utf8"),
    isAnySetAside: () => existsSync(join(stateDir, "damaged")),
    held: () => (existsSync(join(stateDir, "held")) ? readdirSync(join(stateDir, "held")) : []),
  };
}

// In the sample, the run switched to the user's branch `users`, changed files, committed them, and left notes.txt.
test("a stored snapshot is shown by diff", async () => {
  const { runcage, isAnySetAside } = homeWith("snapshot");
  const { status, stdout, stderr } = await runcage("diff");
  expect(status, stderr).toBe(0);
  for (const line of ["-hello", "+changed", "-old", "+new", "+draft", "+README", "-echo main", "+echo users"]) {
    expect(stdout.split("\n")).toContain(line);
  }
  expect(isAnySetAside()).toBe(false);
});

test("a stored snapshot is undone: files, refs and the protected file that git installed", async () => {
  const { runcage, git, read, project, isAnySetAside } = homeWith("snapshot");
  const usersCommit = git("rev-parse", "users~");
  const { status, stderr } = await runcage("undo");
  expect(status, stderr).toBe(0);
  expect(["README", "src/old.txt", ".envrc"].map(read)).toEqual(["hello\n", "old\n", "echo main\n"]);
  for (const name of ["notes.txt", "link", "src/new.txt"]) {
    expect(lstatSync(join(project, name), { throwIfNoEntry: false }), name).toBeUndefined();
  }
  expect(git("branch", "--show-current")).toBe("main");
  expect(git("rev-parse", "users")).toBe(usersCommit);
  expect(git("status", "--porcelain")).toBe("");
  expect(isAnySetAside()).toBe(false);
});

test("a stored snapshot outlasts gc and a later run with snapshots", async () => {
  const { runcage, read } = homeWith("snapshot");
  expect((await runcage("gc")).status).toBe(0);
  expect((await runcage("run", "--undo", "--", "touch", "later")).status).toBe(0);
  const { status, stderr } = await runcage("undo", "2cd66c0ed46e6d6cc1df");
  expect(status, stderr).toBe(0);
  expect(["README", "later"].map(read)).toEqual(["hello\n", ""]);
});

// In the sample, the run switched to a branch of its own, and git's change to .envrc was held and marked in the index.
test.for([
  ["accepted", [], "echo planted\n", ""],
  ["discarded", ["--discard"], "echo main\n", "M .envrc"],
])("a stored held change is %s, and its mark in the index is lifted", async ([, flags, content, changes]) => {
  const { runcage, git, read, held } = homeWith("held");
  expect((await runcage("accept", "--dry-run")).stdout).toMatch(/^\+ ?echo planted$/m);
  expect(read(".envrc")).toBe("echo main\n");
  const { status, stderr } = await runcage("accept", ...flags);
  expect(status, stderr).toBe(0);
  expect(read(".envrc")).toBe(content);
  expect(git("ls-files", "-v", ".envrc")).toBe("H .envrc");
  expect(git("status", "--porcelain")).toBe(changes);
  expect(held()).toEqual([]);
});

// In both samples, the user made the branch `users` and a run made `runs`, each with an .envrc of its own.
test.for([
  ["that ended", "commits"],
  ["that was killed", "commits-of-killed-run"],
])("the commit of a stored run %s is still not the user's", async ([, sample]) => {
  const { runcage, read, held, isAnySetAside } = homeWith(sample);
  expect((await runcage("run", "--", "git", "switch", "-q", "users")).status).toBe(0);
  expect([read(".envrc"), held()]).toEqual(["echo users\n", []]);
  const { stderr } = await runcage("run", "--", "git", "switch", "-q", "runs");
  expect(stderr).toContain("CHANGES_HELD");
  expect(read(".envrc")).toBe("echo users\n");
  expect(isAnySetAside()).toBe(false);
});

test("a stored checkout is diffed, run in, reset and disposed of", async () => {
  const made = await setUp({ profile: "tools" });
  restoreSample("checkout", made);
  const checkout = await made.cage.checkout({ id: "76ae0e4c2b3422bec1ff" });
  expect(checkout.baseCommit).toBe("3102a53c447e2fb00decda0d6652823c3940b5be");
  const patch = await checkout.diff();
  expect(String(patch)).toMatch(/-hello\n\+changed\n[^]*added\.txt[^]*\+new\n/);
  const { stdout, warnings } = await made.sh("git log --format=%s; cat added.txt", { checkout });
  expect(stdout).toBe("start\nnew\n");
  expect(warnings.map(({ code }) => code)).not.toContain("STATE_DAMAGED");
  await checkout.reset();
  expect(readFileSync(join(checkout.path, "README"), "utf8")).toBe("hello\n");
  expect(existsSync(join(checkout.path, "added.txt"))).toBe(false);
  await checkout.dispose();
  expect(existsSync(checkout.path)).toBe(false);
});

test("a stored conversation goes on, with its session and its files", async () => {
  const made = await setUpFakeTalk();
  restoreSample("conversation", made);
  const talk = await made.cage.conversation({ id: "adb15487b9588d22d508" });
  expect(talk.agent).toBe("claude");
  const { answer } = await talk.send({ prompt: 'cat file.txt; head -n 1 "$session"; echo "$*"' });
  expect(answer).toMatch(/^written\necho written >file\.txt; echo first answer\n.*--resume[= ]00000000-/);
});
