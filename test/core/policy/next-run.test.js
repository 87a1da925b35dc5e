import { readFileSync, renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { expectAccess, furnish, warningOf } from "../../support/access.js";
import { setUp } from "../../support/cage.js";
import { SECRET } from "../../support/home.js";
import { firstLine } from "../../support/probe.js";

/** Runs a first script that must succeed, and gives the path of the kept HOME. */
async function firstRun({ sh }, script) {
  const result = await sh(`set -e; ${script}; printf %s "$HOME"`);
  expect(result).toMatchObject({ exitCode: 0, stderr: "" });
  return result.stdout;
}

test("a hard link in the kept HOME opens neither a secret nor a protected file, and the rest of HOME still works", async () => {
  const place = await setUp();
  const home = await firstRun(
    place,
    "touch src/.env src/.envrc; mkdir ~/a ~/locked; ln src/.env ~/a/copy; ln src/.env ~/locked/copy; ln src/.envrc ~/rc; " +
      "chmod 0 ~/locked; echo kept > ~/note",
  );
  writeFileSync(join(place.project, "src/.env"), SECRET);

  await expectAccess(place, {
    closed: [`${home}/a/copy`],
    readOnly: [`${home}/rc`],
    writable: [`${home}/note`],
    creatable: [`${home}/new`, `${home}/a/new`],
  });
  const { stdout } = await place.sh("chmod 700 ~/locked; cat ~/locked/copy; cp /bin/echo ~/echo; ~/echo ran");
  expect(stdout).toBe("ran\n");
});

test("a secret or a protected file that is a link into the kept HOME closes its target there", async () => {
  const place = await setUp();
  const home = await firstRun(
    place,
    "touch ~/copy ~/rc; ln -s ~/copy src/.env; ln -s ~/rc src/.envrc; ln -s ~/later src/.mcp.json",
  );
  writeFileSync(join(place.project, "src/.env"), SECRET);

  await expectAccess(place, {
    closed: ["src/.env", `${home}/copy`],
    readOnly: [`${home}/rc`],
    reserved: [`${home}/later`],
    creatable: [`${home}/other`],
  });
});

test("a directory that a run linked into its HOME or a dependency tree is still searched", async () => {
  const place = await setUp();
  await firstRun(
    place,
    "mkdir -p ~/one ~/three node_modules/two; ln -s ~/one src/one; ln -s ../node_modules/two src/two; ln -s ~/three ~/one/three",
  );
  furnish(place, { files: ["src/one/.env", "src/two/.env", "src/one/three/.env", "src/one/.envrc", "src/one/plain"] });

  await expectAccess(place, {
    closed: ["src/one/.env", "src/two/.env", "src/one/three/.env"],
    readOnly: ["src/one/.envrc"],
    writable: ["src/one/plain"],
  });
});

test("a secret's name that links to the whole workspace is reported", async () => {
  const place = await setUp();
  await firstRun(place, "ln -s . secrets");
  expect(warningOf(await place.sh("true"), "SECRET_LINKED_TO_TREE")).toContain(join(place.project, "secrets"));
});

test.each([
  ["dressed as a bare repository", "touch HEAD; mkdir objects"],
  ["named by a .git file as its git directory", "echo 'gitdir: ..' > src/.git"],
])("a workspace that is %s keeps its protected names", async (_, script) => {
  const place = await setUp();
  await firstRun(place, script);
  await expectAccess(place, { reserved: [".envrc", ".mcp.json"], creatable: ["plain"] });
});

test("a bare repository's hooks stay protected after a run has taken its HEAD and objects away", async () => {
  const place = await setUp();
  place.git("init", "-q", "--bare", "src/remote.git");
  await firstRun(place, "mv src/remote.git/HEAD src/remote.git/objects .");
  await expectAccess(place, { reserved: ["src/remote.git/hooks/update"], creatable: ["src/remote.git/HEAD"] });
});

test("a directory that a protected path leaves by .. stays in place, and its content is free", async () => {
  const place = await setUp({}, { files: { "bin/": "", "spare/": "", "lib/aliases.sh": ":\n" } });
  furnish(place, { files: { "~/.bashrc": '. "$HOME/projects/app/bin/../lib/aliases.sh"\n' } });

  const { stdout } = await place.sh(
    "rmdir spare && echo spare-removed; rmdir bin && echo bin-removed; mv bin b && echo bin-moved; touch bin/x && echo written",
  );
  expect(stdout).toBe("spare-removed\nwritten\n");
});

test("the lock that git renames over a protected file cannot be opened", async () => {
  const place = await setUp({}, { files: { "dotfiles/gitconfig": "[user]\nname = Dev\n", "shared.inc": "" } });
  furnish(place, { symlinks: { "~/.gitconfig": "dotfiles/gitconfig" } });
  place.git("config", "include.path", "../shared.inc");
  await expectAccess(place, {
    reserved: [".git/config.lock", ".git/config.worktree.lock", "shared.inc.lock", "dotfiles/gitconfig.lock"],
    creatable: [".git/other.lock"],
  });

  const config = join(place.project, ".git/config");
  const script = "echo up; read; exec 5>>.git/config.lock; echo tried; read; echo '[made]' >&5";
  const live = await place.cage.spawn(["bash", "-c", script]);
  await firstLine(live.stdout);
  writeFileSync(`${config}.lock`, readFileSync(config));
  live.stdin.write("\n");
  await firstLine(live.stdout);
  renameSync(`${config}.lock`, config);
  live.stdin.end("\n");
  await live.result;
  expect(readFileSync(config, "utf8")).not.toContain("[made]");
});
