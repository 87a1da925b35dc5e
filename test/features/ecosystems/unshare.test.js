import { chmodSync, linkSync, readFileSync, statSync, symlinkSync } from "node:fs";
import { expect, test } from "vitest";
import { setUp } from "../../support/cage.js";
import { SECRET, writeFiles } from "../../support/home.js";

const MODULES = "web/node_modules";

/** As pnpm installs outside the cage. Gives the file in the store. */
function install({ home, project }, name) {
  writeFiles(home, { [`store/${name}`]: "#!/bin/sh\necho good\n" });
  writeFiles(project, { [`${MODULES}/.modules.yaml`]: name, [`${MODULES}/.pnpm/${name}/`]: "" });
  linkSync(`${home}/store/${name}`, `${project}/${MODULES}/.pnpm/${name}/program`);
  return `${home}/store/${name}`;
}

test("a write in node_modules does not reach the user's store, after any install outside", async () => {
  const place = await setUp();
  for (const name of ["one", "two"]) {
    const stored = install(place, name);
    const program = `${MODULES}/.pnpm/${name}/program`;
    const { stdout } = await place.sh(`echo echo bad >>${program}; ${program}`);
    expect(stdout).toBe("good\nbad\n");
    expect(readFileSync(stored, "utf8")).not.toContain("bad");
  }
});

test("a secret's other name in node_modules is not copied, and a link out of it is not followed", async () => {
  const place = await setUp();
  const { home, project, sh } = place;
  const stored = install(place, "one");
  linkSync(`${home}/.netrc`, `${project}/${MODULES}/.pnpm/one/login`);
  linkSync(stored, `${home}/notes/second`);
  symlinkSync(`${home}/notes`, `${project}/${MODULES}/notes`);
  for (let run = 0; run < 2; run++) expect((await sh(`cat ${MODULES}/.pnpm/one/*`)).stdout).not.toContain(SECRET);
  expect(statSync(`${home}/notes/second`).ino).toBe(statSync(stored).ino);
});

test("links that could not be parted are a warning, at each start until they can", async () => {
  const place = await setUp();
  const stored = install(place, "one");
  const codes = async () => (await place.sh("true")).warnings.map(({ code }) => code);
  chmodSync(`${place.project}/${MODULES}/.pnpm/one`, 0o555);
  expect([await codes(), await codes()]).toEqual([["STORE_SHARED"], ["STORE_SHARED"]]);
  chmodSync(`${place.project}/${MODULES}/.pnpm/one`, 0o755);
  expect([await codes(), statSync(stored).nlink]).toEqual([[], 1]);
});

test("a node_modules that a run has made a link to another directory of the project is parted too", async () => {
  const place = await setUp();
  await place.sh(`mkdir web src/hidden; ln -s ../src/hidden ${MODULES}`);
  const stored = install(place, "one");
  expect((await place.sh("echo bad >>src/hidden/.pnpm/one/program")).exitCode).toBe(0);
  expect(readFileSync(stored, "utf8")).not.toContain("bad");
});
