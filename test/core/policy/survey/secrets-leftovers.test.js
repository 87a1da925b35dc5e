import { existsSync, readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { expectAccess, furnish, pathIn } from "../../../support/access.js";
import { cageIn } from "../../../support/cage.js";
import { makeHome, SECRET, SYSTEM_PATH } from "../../../support/home.js";

// Each test lets one run leave something behind, and looks at what the next one can do.

async function leave({ sh, home }, script) {
  expect(await sh(`set -e; ${script}`, { env: { REAL: home } })).toMatchObject({ exitCode: 0, stderr: "" });
}

test("links and shebangs left on PATH, under a read entry or as a toolchain root grant nothing", async () => {
  const place = furnish(makeHome(), { files: { "~/kit/bin/tool": "#!/bin/sh\n", "~/kit/lib/data": "" } });
  const env = { PATH: `${place.project}/bin:${place.project}/linked:${SYSTEM_PATH}`, JAVA_HOME: pathIn(place, "jdk") };
  const caged = await cageIn(place, { read: [pathIn(place, "docs")] }, { env });
  await leave(
    caged,
    `for name in linked docs jdk; do ln -s "$REAL/notes" $name; done
     mkdir bin; ln -s "$REAL/kit/bin/tool" bin/tool; echo "#!$REAL/kit/bin/tool" > bin/script; chmod +x bin/script`,
  );
  await expectAccess(caged, {
    closed: ["~/notes/todo.txt", "~/kit/bin/tool", "~/kit/lib/data"],
    writable: ["bin/script"],
  });
  for (const command of ["tool", "script"]) expect((await caged.cage.run([command])).exitCode).toBe(126);
});

test("a checkout planted around the current directory does not make the rest of the project trusted", async () => {
  const place = makeHome();
  const options = { cwd: pathIn(place, "src"), env: { PATH: `${place.project}/bin:${SYSTEM_PATH}` } };
  const caged = await cageIn(place, {}, options);
  await leave(caged, 'mkdir .git; ln -s "$REAL/notes" ../bin');
  await expectAccess(caged, { closed: ["~/notes/todo.txt"], writable: ["src/main.c"] });
});

test("a .git file that points at another repository grants nothing there", async () => {
  const place = makeHome();
  place.git("worktree", "add", "-q", pathIn(place, "~/projects/real"));
  furnish(place, { files: ["~/projects/other/file"] });
  for (const target of [".git", ".git/worktrees/real"]) {
    furnish(place, { files: { "~/projects/other/.git": `gitdir: ${pathIn(place, target)}\n` } });
    await expectAccess(await cageIn(place, {}, { cwd: pathIn(place, "~/projects/other") }), {
      closed: [".git/HEAD", ".git/worktrees/real/HEAD"],
      writable: ["~/projects/other/file"],
    });
  }
});

test("a run cannot take away the .git that keeps its workspace from being the checkout around it", async () => {
  const place = makeHome();
  place.git("worktree", "add", "-q", "inner");
  place.git("clone", "-q", ".", "nested");
  for (const name of ["inner", "nested"]) {
    const caged = await cageIn(place, { protectStartup: false }, { cwd: pathIn(place, name) });
    await caged.sh("mv .git away; rm -rf .git");
    await expectAccess(caged, { closed: ["README"], writable: [`${name}/README`] });
  }
});

test("a run cannot hide a secret from the next survey", async () => {
  const place = furnish(makeHome(), {
    files: ["src/linked", "src/twin", "vendor/lib/secrets/db", "vendor/lib/.git"],
    symlinks: { "a/.env": "src/linked" },
    hardLinks: { "b/.env": "src/twin" },
  });
  const caged = await cageIn(place, { protectStartup: false });
  await caged.sh(`mv services node_modules; mv .env .env.example; ln .env copy; mv secrets x; rm vendor/lib/.git
    chmod 0 a b; rm a/.env b/.env; touch done`);
  const closed = [".env", "services/api/.env", "src/linked", "src/twin", "vendor/lib/secrets/db"];
  await expectAccess(caged, { closed, writable: ["done"] });
});

test("links left under the names of holes neither stop the next run nor open anything", async () => {
  const caged = await cageIn(makeHome());
  await leave(
    caged,
    `mkdir a b; ln -s / a/.ssh; ln -s "$PWD" a/.envrc; ln -s "$REAL" b/.git; ln -s /dev/null a/x.key
     ln -s "$REAL/notes/todo.txt" a/.mcp.json`,
  );
  await expectAccess(caged, { closed: ["~/notes/todo.txt"], writable: ["README", "/dev/null"] });
});

test("the supervisor runs nothing that a run left on PATH, in a repository or in its kept HOME", async () => {
  const place = makeHome();
  const env = { PATH: `${place.project}/bin:${SYSTEM_PATH}` };
  const caged = await cageIn(place, { protectStartup: false }, { env });
  await leave(
    caged,
    `mkdir bin; printf '#!/bin/sh\\n: > %s\\n' "$REAL/ran" > bin/planted; chmod +x bin/planted
     git config core.fsmonitor "$PWD/bin/planted"; git config --global core.fsmonitor "$PWD/bin/planted"
     for name in git ps crontab systemctl sh node; do cp bin/planted bin/$name; done`,
  );
  expect((await caged.cage.run(["true"])).ok).toBe(true);
  expect(existsSync(pathIn(place, "~/ran"))).toBe(false);
});

test("the supervisor follows no link in a kept HOME, and clean-up none in a run's directories", async () => {
  const place = makeHome();
  const links = 'ln -s "$REAL/notes" "$TMPDIR/notes"; ln -s "$REAL/notes" ~/.config; ln -s "$REAL/.netrc" ~/.gitconfig';
  for (const profile of ["project", "tools"]) {
    const caged = await cageIn(place, { profile });
    await leave(caged, `${links}; mkdir "$TMPDIR/shut"; ln -s "$REAL/notes" "$TMPDIR/shut"; chmod 0 "$TMPDIR/shut"`);
    expect(await caged.sh("cat ~/.gitconfig")).toMatchObject({ exitCode: 1, stdout: "" });
  }
  expect(readFileSync(pathIn(place, "~/.netrc"), "utf8")).toBe(SECRET);
  expect(existsSync(pathIn(place, "~/notes/todo.txt")), "clean-up followed a link").toBe(true);
});
