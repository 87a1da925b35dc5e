import { spawnSync } from "node:child_process";
import { existsSync, readFileSync, rmSync, statSync, symlinkSync } from "node:fs";
import { basename, join } from "node:path";
import { expect, test } from "vitest";
import { CLI, cageIn } from "../../support/cage.js";
import { makeHome, scratch, SECRET, writeFiles } from "../../support/home.js";

/** A home, and a second repository outside it. */
function withLibrary() {
  const place = makeHome();
  const lib = join(place.root, "disk/lib");
  writeFiles(lib, { README: "lib\n" });
  for (const args of [
    ["init", "-q"],
    ["add", "-A"],
    ["commit", "-qm", "start"],
  ])
    place.git("-C", lib, ...args);
  writeFiles(lib, { ".env": `KEY=${SECRET}\n` });
  return { ...place, lib };
}

function runcage({ project, env }, ...args) {
  return spawnSync(process.execPath, [CLI, ...args], { cwd: project, env, encoding: "utf8" });
}

/** A name directly in /tmp that nothing has, and that goes when the test ends. */
function fixedName() {
  const path = scratch("/tmp");
  rmSync(path, { recursive: true });
  return path;
}

test("a further workspace can be worked in, less its secrets and start-up files", async () => {
  const place = withLibrary();
  const { sh } = await cageIn(place, { addDirs: [place.lib] });
  const { stdout, denials } = await sh(`
    cd ${place.lib}; echo new >new && git add -A && git commit -qm inside && git show --name-only --format=
    cat .env; echo x >.git/hooks/pre-commit; echo x >.envrc; echo x >../beside`);
  expect(stdout).toBe("new\n");
  expect(denials.map(({ rule }) => rule)).toEqual(
    expect.arrayContaining(["secret-name", "git-hooks", "startup-file", "not-writable"]),
  );
});

test("a linked worktree as a further workspace can commit", async () => {
  const place = withLibrary();
  const worktree = join(place.root, "disk/feature");
  place.git("-C", place.lib, "worktree", "add", "-q", worktree);
  const { sh } = await cageIn(place, { addDirs: [worktree] });
  const { stdout } = await sh(`cd ${worktree}; git commit -q --allow-empty -m inside && echo done; cat ../lib/README`);
  expect(stdout).toBe("done\n");
});

test("git init at the top of a further workspace is refused with its cause", async () => {
  const empty = scratch();
  const { sh } = await cageIn(makeHome(), { addDirs: [empty] });
  const { denials, stdout } = await sh(`cd ${empty}; git init -q; git init -q below && echo made`);
  expect(stdout).toBe("made\n");
  expect(denials[0].remedy.text).toContain("top of a further workspace");
});

test("undo takes back what a run did in a further workspace", () => {
  const place = withLibrary();
  const script = `cd ${place.lib} && echo changed >README && echo new >new && git add -A && git commit -qm inside`;
  expect(runcage(place, "run", "--undo", "--add-dir", place.lib, "--", "sh", "-c", script).status).toBe(0);
  expect(runcage({ ...place, project: place.lib }, "diff").stdout).toContain("+changed");
  expect(runcage(place, "undo").status).toBe(0);
  expect(readFileSync(join(place.lib, "README"), "utf8")).toBe("lib\n");
  expect(existsSync(join(place.lib, "new"))).toBe(false);
  expect(place.git("-C", place.lib, "log", "--format=%s")).toBe("start");
});

test("a fixed name in /tmp is made by the run alone, and stays", () => {
  const [place, path] = [makeHome(), fixedName()];
  const flags = ["--add-dir", path];
  const verdicts = JSON.parse(runcage(place, "explain", "--json", ...flags, `${path}/a`, `${path}/.envrc`).stdout);
  expect(verdicts.map(({ write, rule }) => [write, rule])).toEqual([
    [true, "workspace"],
    [false, "startup-file"],
  ]);
  expect(runcage(place, "plan", ...flags).stdout).toContain(basename(path));
  expect(runcage(place, "check", "--config-only", ...flags).status).toBe(0);
  expect(existsSync(path)).toBe(false);

  const script = `mkdir -p ${path}/shm && echo kept >${path}/shm/file && chmod 750 ${path}`;
  expect(runcage(place, "run", "--undo", ...flags, "--", "sh", "-c", script)).toMatchObject({ status: 0 });
  expect(statSync(path).mode & 0o777).toBe(0o750);
  expect(runcage(place, "run", ...flags, "--", "cat", `${path}/shm/file`).stdout).toBe("kept\n");
});

test.for([
  ["the home root", ({ home }) => home, "is the home root"],
  ["a system directory", () => "/usr/lib", "is a system directory"],
  ["missing", ({ root }) => `${root}/misspelt`, "does not exist"],
  ["closed", ({ home }) => `${home}/.ssh`, "closed area"],
])("a further workspace that is %s is refused by name", async ([, pathIn, cause]) => {
  const place = makeHome();
  const refusal = await cageIn(place, { addDirs: [pathIn(place)] }).catch((error) => error);
  expect(refusal.message ?? "it was taken").toContain(cause);
  expect(refusal).toMatchObject({ code: "WORKSPACE_INVALID", problems: [{ key: ["addDirs", 0] }] });
});

test("a link that a run could have left does not choose a further workspace", async () => {
  const place = makeHome();
  for (const link of [fixedName(), join(place.project, "lib")]) {
    symlinkSync(join(place.home, "notes"), link);
    const refusal = await cageIn(place, { addDirs: [link] }).catch((error) => error);
    expect(refusal.message ?? "it was taken").toContain(`through the symlink ${link}`);
  }
});

test("only the project profile takes further workspaces", async () => {
  const place = withLibrary();
  for (const [profile, remedy] of [
    ["tools", "writeAllowlist"],
    ["text", "another profile"],
  ]) {
    const refusal = await cageIn(place, { profile, addDirs: [place.lib] }).catch((error) => error);
    expect(refusal.message ?? "it was taken").toContain(remedy);
  }
});

test("a refused write outside the home offers --add-dir, and allow saves it", () => {
  const place = withLibrary();
  for (const directory of [place.lib, scratch("/tmp")]) {
    const touch = () => runcage(place, "run", "--", "touch", `${directory}/new`);
    expect(touch().stderr).toContain(`--add-dir ${directory}`);
    expect(runcage(place, "allow", "--add-dir", directory).status).toBe(0);
    expect(touch().status).toBe(0);
  }
  expect(runcage(place, "allow", "--add-dir", "src").stderr).toContain("Nothing was allowed");
  expect(runcage(place, "run", "--write", place.lib, "--", "true").stderr).toContain(`--add-dir ${place.lib}`);
});
