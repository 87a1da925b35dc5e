import { execFileSync } from "node:child_process";
import { existsSync, readdirSync, readFileSync, statSync } from "node:fs";
import { expect, test, vi } from "vitest";
import { cageIn, setUp } from "../support/cage.js";
import { SECRET, writeFiles } from "../support/home.js";

const PAUSE = "touch src/ready; until [ -e src/go ]; do sleep 0.02; done";

const leftovers = ({ warnings }) => warnings.filter(({ code }) => code !== "ABI_CAPPED");

async function output(sh, script) {
  const result = await sh(`set -e; ${script}`);
  expect(result, result.stderr).toMatchObject({ exitCode: 0, denials: [] });
  expect(leftovers(result)).toEqual([]);
  return result.stdout;
}

const paused = (project) => vi.waitUntil(() => existsSync(`${project}/src/ready`), { timeout: 60_000 });

test("a removed directory stays removed, and passes nothing on to a later one", async () => {
  const { sh } = await setUp();
  const script = `top=$PWD; mkdir old; python3 -c 'import os; os.setxattr("old", "user.note", b"x")'
    cd old; rmdir ../old; for i in {1..40}; do mkdir $top/d$i; touch $top/d$i/f; done
    ls; touch new 2>/dev/null || echo gone; cd $top
    python3 -c 'import glob, os; print([name for d in glob.glob("d*") for name in os.listxattr(d)])'`;
  expect(await output(sh, script)).toBe("gone\n[]\n");
});

test("a run's rules cover no directory that another project makes, though its pool was swept", async () => {
  const first = await setUp();
  const cwd = `${first.home}/projects/other`;
  writeFiles(cwd, { ".env": SECRET });
  const second = await cageIn(first, {}, { cwd });
  const reading = first.sh(`mkdir out; rmdir out; ${PAUSE}; cat README ../other/d*/notes`);
  await paused(first.project);
  await output(second.sh, `for i in {1..20}; do mkdir d$i; echo ${SECRET} > d$i/notes; done`);
  writeFiles(first.project, { "src/go": "" });
  expect((await reading).stdout).toBe("hello\n");
  expect(readdirSync(`${first.settings.stateDir}/spares`)).toEqual([]);
});

test("a pool that a killed run left is removed, but for a directory that holds something", async () => {
  const { sh, settings } = await setUp();
  await output(sh, "true");
  const site = `${settings.stateDir}/spares`;
  writeFiles(site, { "pool-0/d0/": "", "pool-0/f0": "", "pool-0/d1/file": "precious", "pool-7/d0/": "" });
  const warnings = leftovers(await sh("true"));
  const kept = readdirSync(site);
  expect(kept).toEqual([expect.stringMatching(/^kept-/)]);
  expect(readFileSync(`${site}/${kept[0]}/file`, "utf8")).toBe("precious");
  expect(warnings).toEqual([{ code: "FILES_KEPT", message: expect.stringContaining(`${site}/${kept[0]}`) }]);
});

test("a program that is open for writing is busy, and later writes arrive", async () => {
  const { sh } = await setUp();
  const script = `exec 3>w; echo '#!/bin/sh' >&3; chmod +x w; ./w 2>&1 | grep -o 'Text file busy'
    echo 'echo second half' >&3; exec 3>&-; ./w`;
  expect((await sh(script)).stdout).toBe("Text file busy\nsecond half\n");
});

test("a program that was run and is still being written keeps its writes while others need its spare", async () => {
  const { sh, project } = await setUp();
  await output(
    sh,
    `echo '#!/bin/sh' > w; chmod +x w; ./w; exec 4<w 3>>w 4<&-
    for i in {1..20}; do cp /bin/true p$i; ./p$i; done; echo late >&3`,
  );
  expect(readFileSync(`${project}/w`, "utf8")).toBe("#!/bin/sh\nlate\n");
});

test.each([
  "mv p$i bin/",
  "mv p$i q$i; mv q$i src/p$i",
  "ln p$i bin/; rm p$i",
  "mv p$i src; ln src/p$i bin; rm src/p$i",
])("any number of programs can be built, run and put away with `%s`", async (move) => {
  const { sh } = await setUp();
  const script = `mkdir bin; for i in {1..20}; do printf '#!/bin/sh\\necho %s\\n' $i > p$i; chmod +x p$i; ./p$i >/dev/null; ${move}; done
      */p1; */p20`;
  expect(await output(sh, script)).toBe("1\n20\n");
});

test("a program keeps its holes, attributes, inode and hard links, and passes none on", async () => {
  const { sh, project } = await setUp();
  const attributes = (name) => `python3 -c 'import os; print(os.listxattr("${name}"))'`;
  const script = `cp /bin/true a; truncate -s 200M a; python3 -c 'import os; os.setxattr("a", "user.note", b"x")'
    ln a src/b; stat -c %i a > inode; ./a; ${attributes("a")}; test $(stat -c %b a) -lt 2000
    for i in {1..17}; do cp /bin/true p$i; ./p$i; done; ${attributes("p16")}; ./a; chmod 700 a`;
  expect(await output(sh, script)).toBe("['user.note']\n[]\n");
  const ino = Number(readFileSync(`${project}/inode`, "utf8"));
  for (const name of ["a", "src/b"])
    expect(statSync(`${project}/${name}`)).toMatchObject({ ino, nlink: 2, mode: 0o100700 });
  expect(execFileSync("sh", ["-c", attributes("a")], { cwd: project, encoding: "utf8" })).toBe("['user.note']\n");
});

test("what the user writes to a program that was run reaches its other hard links", async () => {
  const { sh, project } = await setUp();
  const run = output(sh, `echo '#!/bin/sh' > a; chmod +x a; ln a b; ./a; ${PAUSE}`);
  await paused(project);
  execFileSync("sh", ["-c", "echo edit >> a; touch src/go"], { cwd: project });
  await run;
  expect(readFileSync(`${project}/b`, "utf8")).toBe("#!/bin/sh\nedit\n");
});

test("when the user writes to both hard links of such a program, both stay, with a warning", async () => {
  const { sh, project } = await setUp();
  const run = sh(`echo '#!/bin/sh' > a; chmod +x a; ln a b; ./a; ${PAUSE}`);
  await paused(project);
  execFileSync("sh", ["-c", "echo one >> a; echo two >> b; touch src/go"], { cwd: project });
  expect(leftovers(await run)).toEqual([
    { code: "HARD_LINK_PARTED", message: expect.stringContaining(`${project}/a`) },
  ]);
  expect(["a", "b"].map((name) => readFileSync(`${project}/${name}`, "utf8").slice(10))).toEqual(["one\n", "two\n"]);
});
