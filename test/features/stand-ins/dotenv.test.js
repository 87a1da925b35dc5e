import { execFileSync } from "node:child_process";
import { linkSync, readFileSync, renameSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { explain, plan } from "../../../src/index.js";
import { cageIn, CLI, setUp } from "../../support/cage.js";
import { makeHome, SECRET, writeFiles } from "../../support/home.js";
import { firstLine } from "../../support/probe.js";

const REAL = `PORT=3000\nKEY=${SECRET}\n`;
const KEEP = { dotenv: { keep: ["PORT"] } };
const setUpKept = (files) => setUp(KEEP, { files: { ".env": REAL, ...files } });

test("loaders, grep and archivers get a stand-in, and the read is a denial", async () => {
  const dotenv = { keep: ["PORT"], set: { DB: "a b" } };
  const { sh, project } = await setUp(
    { dotenv },
    { files: { ".env": `${REAL}# ${"x".repeat(300)}\n`, ".env.bak": REAL } },
  );
  const { stdout, stderr, exitCode, denials } = await sh(`set -e
    node --env-file=.env -p '[process.env.PORT, process.env.DB, process.env.KEY].join()'
    (. ./.env; echo "$PORT,$DB,$KEY")
    grep -r hello . --exclude-dir=.git
    tar cf $TMPDIR/a.tar --exclude .git .
    python3 -IS -m tarfile -c $TMPDIR/b.tar .env services
    cat $TMPDIR/?.tar >&2`);
  expect([exitCode, stdout]).toEqual([0, "3000,a b,\n3000,a b,\n./README:hello\n"]);
  expect(stderr).not.toMatch(/MADE-UP|KEY=/);
  expect(denials.find(({ target }) => target === `${project}/.env`)).toMatchObject({
    operation: "read",
    rule: "secret-name",
    standIn: true,
    remedy: { text: expect.stringMatching(/dotenv\.keep.*dotenv\.set/), flags: [] },
  });
});

test("stand-ins are the default in project alone, and explain calls the file unreadable", async () => {
  const place = makeHome();
  const status = async (config) => (await (await cageIn(place, config)).sh(`cat ${place.project}/.env`)).exitCode;
  const configs = [
    { dotenv: undefined },
    { dotenv: "closed" },
    { profile: "tools", dotenv: undefined },
    { profile: "tools", dotenv: {} },
  ];
  expect(await Promise.all(configs.map(status))).toEqual([0, 1, 1, 0]);
  expect(await explain({}, [".env"], { cwd: place.project, env: place.env })).toMatchObject([{ read: false }]);
});

test("a failed command is told of its stand-ins apart from the refusals", () => {
  const { project, env } = makeHome();
  const script = '"$0" run --scope off -- sh -c "cat .env; touch .envrc" 2>&1 || true';
  const said = execFileSync("sh", ["-c", script, CLI], { cwd: project, env, encoding: "utf8" });
  expect(said).toMatch(/had refused:\n.*\.envrc.*\n.*\n.*secrets left out: .*\.env\n/);
});

test("nothing that a run does with a stand-in changes it or the real file", async () => {
  const { sh, project } = await setUpKept();
  const attempts = [
    "echo x >> .env",
    "exec 3<> .env",
    "sed -i s/3000/1/ .env",
    "cat .env > t && mv t .env",
    "tar cf t.tar .env && tar xf t.tar",
    "exec 3< .env && echo x > /proc/self/fd/3",
    "exec 3< .env && chmod 777 /proc/self/fd/3",
    "exec 3< .env && ln -L /proc/self/fd/3 src/other",
  ];
  const { stdout } = await sh(`${attempts.map((each) => `(${each}) && echo '${each}'`).join("\n")}; grep = .env`);
  expect([stdout, readFileSync(join(project, ".env"), "utf8")]).toEqual(["PORT=3000\n", REAL]);
});

test("a dotenv file that is closed for another reason too has no stand-in", async () => {
  const place = makeHome();
  writeFiles(place.project, { ".env": REAL, "listed.env": REAL, "secrets/a.env": REAL, "a.key": REAL, "b.key": REAL });
  linkSync(join(place.project, "a.key"), join(place.project, "hard.env"));
  symlinkSync("b.key", join(place.project, "soft.env"));
  symlinkSync(join(place.home, ".netrc"), join(place.project, "home.env"));
  const { sh } = await cageIn(place, { ...KEEP, secrets: [join(place.project, "listed.env")] });
  const { stdout } = await sh("for file in .env *.env secrets/a.env *.key; do cat $file >&2 && echo $file; done");
  expect(stdout).toBe(".env\n");
});

test("a linked dotenv file has a stand-in, which keeps nothing from outside the grants", async () => {
  const place = makeHome();
  writeFiles(place.home, { "projects/app/config/dev": REAL, "projects/other/.env": REAL });
  symlinkSync("config/dev", join(place.project, "in.env"));
  symlinkSync("../other/.env", join(place.project, "out.env"));
  const { sh } = await cageIn(place, KEEP);
  const { stdout, stderr, warnings } = await sh("grep = in.env out.env");
  expect([stdout, stderr]).toEqual(["in.env:PORT=3000\n", ""]);
  expect(warnings.map(({ code }) => code)).toContain("DOTENV_NOT_KEPT");
});

test("files that the user adds or replaces mid-run have stand-ins, and do not stop git add", async () => {
  const { cage, project, git } = await setUpKept();
  const script = `grep = .env; read; grep -h = .env .env.local new/deep/a.env
    echo mine > own.key; echo x > new/file; git add -A; echo $?`;
  const run = await cage.spawn(["bash", "-c", script]);
  let output = "";
  run.stdout.on("data", (chunk) => (output += chunk));
  await firstLine(run.stdout);
  const added = { next: "PORT=1\n", ".env.local": `PORT=2\nKEY=${SECRET}\n`, "new/deep/a.env": "PORT=3\n" };
  writeFiles(project, { ...added, "new/b.key": SECRET, ".aws/config": SECRET });
  renameSync(join(project, "next"), join(project, ".env"));
  run.stdin.end("\n");
  await run.result;
  expect(output).toBe("PORT=3000\nPORT=1\nPORT=2\nPORT=3\n0\n");
  expect(git("diff", "--cached", "--name-only")).toBe("new/file\nown.key");
});

test("the plan and its signed digest have the names, and no value", async () => {
  const place = makeHome();
  const dotenv = { keep: ["PORT"], set: { DB: "made-up-value" } };
  const planned = await plan({ dotenv }, { cwd: place.project, env: place.env });
  expect(planned.dotenv).toEqual({ keep: ["PORT"], set: ["DB"] });
  const digest = async (each) => (await (await cageIn(place, { dotenv: each })).sh("true")).evidence.planDigest;
  const digests = [];
  for (const each of [dotenv, { ...dotenv, set: { DB: "other" } }, { keep: ["PORT"] }, {}, "closed"])
    digests.push(await digest(each));
  expect([digests[0], new Set(digests).size]).toEqual([digests[1], 4]);
});
