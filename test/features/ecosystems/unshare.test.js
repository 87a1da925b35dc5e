import { chmodSync, linkSync, readFileSync, statSync, symlinkSync } from "node:fs";
import { expect, test } from "vitest";
import { KERNEL_FIRST } from "../../../src/core/enforce/seccomp-files.js";
import { setUp } from "../../support/cage.js";
import { SECRET, writeFiles } from "../../support/home.js";
import { expectOutcomes } from "../../support/probe.js";

const MODULES = "web/node_modules";

/** As pnpm installs outside the cage. Gives the file in the store. */
function install({ home, project }, name) {
  writeFiles(home, { [`store/${name}`]: "#!/bin/sh\necho good\n" });
  writeFiles(project, { [`${MODULES}/.modules.yaml`]: name, [`${MODULES}/.pnpm/${name}/`]: "" });
  linkSync(`${home}/store/${name}`, `${project}/${MODULES}/.pnpm/${name}/program`);
  return `${home}/store/${name}`;
}

/** As a program does that forges the preloaded library's mark, so that the broker does not see it. */
function writePastBroker(cage, path) {
  const open = `call("openat", -100, b"${path}", os.O_WRONLY | os.O_APPEND, 0, 0, ${KERNEL_FIRST})`;
  return expectOutcomes(cage, { [`os.write(${open}, b"echo bad\\n")`]: "ok" });
}

test("a write in node_modules does not reach the user's store, after any install outside", async () => {
  const place = await setUp();
  for (const name of ["one", "two"]) {
    const stored = install(place, name);
    const program = `${MODULES}/.pnpm/${name}/program`;
    await writePastBroker(place.cage, program);
    const { stdout } = await place.sh(program);
    expect(stdout).toBe("good\nbad\n");
    expect(readFileSync(stored, "utf8")).not.toContain("bad");
  }
});

test.each([
  ["uv's .venv", ".venv/pyvenv.cfg", ".venv/lib/python3.12/site-packages"],
  ["a virtualenv of another name", "api/py312/pyvenv.cfg", "api/py312/lib/python3.12/site-packages"],
  ["Bun's node_modules", "bun.lock", "web/node_modules"],
  ["a scope in Bun's node_modules", "bun.lockb", "node_modules/@firm"],
])("a write in %s does not reach the user's cache, after any install outside", async (_, marker, packages) => {
  const { cage, home, project } = await setUp({}, { files: { [marker]: "" } });
  for (const name of ["one", "two"]) {
    writeFiles(home, { [`cache/${name}`]: "good" });
    writeFiles(project, { [`${packages}/${name}/`]: "" });
    linkSync(`${home}/cache/${name}`, `${project}/${packages}/${name}/code`);
    await writePastBroker(cage, `${packages}/${name}/code`);
    expect(readFileSync(`${home}/cache/${name}`, "utf8")).toBe("good");
  }
});

test("a node_modules of npm's keeps its hard links", async () => {
  const { sh, project } = await setUp({}, { files: { "package-lock.json": "{}", "node_modules/a/file": "" } });
  linkSync(`${project}/node_modules/a/file`, `${project}/node_modules/a/twin`);
  expect((await sh("stat -c %h node_modules/a/file")).stdout).toBe("2\n");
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
  await writePastBroker(place.cage, "src/hidden/.pnpm/one/program");
  expect(readFileSync(stored, "utf8")).not.toContain("bad");
});
