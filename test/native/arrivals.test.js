import { existsSync, readFileSync, renameSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { KERNEL_FIRST } from "../../src/core/enforce/seccomp-files.js";
import { cageIn, NO_PRELOAD } from "../support/cage.js";
import { makeHome, SECRET, writeFiles } from "../support/home.js";
import { firstLine } from "../support/probe.js";

const FILLED = `KEY=${SECRET}\n`;
const TOKEN = `ghp_${"Ab3dE6gH9".repeat(4)}`;
/** Opens with the library's mark, so that Landlock alone decides. */
const FLOOR_READS = `floor_reads() { python3 -IS -c '
import ctypes, os, sys
number = 257 if os.uname().machine == "x86_64" else 56
sys.exit(ctypes.CDLL(None).syscall(number, -100, sys.argv[1].encode(), 0, 0, 0, ctypes.c_long(${KERNEL_FIRST})) < 0)' "$1"; }`;

/** A project without any secret. The run does `before`, waits while `meanwhile` is called, and does `after`. */
async function runAround({ config = {}, files = {}, committed = {}, before = "", meanwhile, after }) {
  const place = makeHome();
  const { project, git } = place;
  git("clean", "-fdxq");
  writeFiles(project, { ".gitignore": "", "src/deep/a.txt": "a\n", ...committed });
  git("add", "-A");
  git("commit", "-qm", "more");
  writeFiles(project, files);
  const { cage } = await cageIn(place, config);
  const run = await cage.spawn(["bash", "-c", `${FLOOR_READS}\n${before}\necho ready; read\n${after}`]);
  let output = "";
  run.stdout.on("data", (chunk) => (output += chunk));
  run.stderr.resume();
  await firstLine(run.stdout);
  if (typeof meanwhile === "function") meanwhile(project);
  else writeFiles(project, meanwhile);
  run.stdin.end("\n");
  const report = await run.result;
  return { ...place, report, said: output.replace("ready\n", "") };
}

const each = (attempts) => attempts.map((attempt) => `(${attempt}) >/dev/null && echo '${attempt}'`).join("\n");

test.for([
  ["with", {}],
  ["without", NO_PRELOAD],
  ["with snapshots and", { undo: true }],
])("a secret that arrives anywhere in the tree is closed, %s the library", async ([, config]) => {
  const { said, report, project } = await runAround({
    config,
    meanwhile: { ".env": FILLED, "src/deep/.env.local": FILLED, "src/id_rsa": SECRET, "src/deep/notes": "plain\n" },
    after: `cat .env src/deep/.env.local src/id_rsa src/deep/notes | grep -v '^#\\|^$'
      grep -rh MADE-UP .; sed -n /MADE/p src/id_rsa`,
  });
  expect(said).toBe("plain\n");
  expect(report.denials).toContainEqual(
    expect.objectContaining({ target: `${project}/src/id_rsa`, rule: "secret-name" }),
  );
});

test("Landlock itself closes what arrives at the top, beside a template, or in a committed dotenv file", async () => {
  const arriving = [".env", "web/.env.local", "src/deep/.env.test"];
  const { said } = await runAround({
    committed: { "web/.env.example": "KEY=\n", "src/deep/.env.test": "KEY=test\n" },
    before: "grep -q KEY=test src/deep/.env.test || echo closed too early",
    meanwhile: Object.fromEntries(arriving.map((path) => [path, FILLED])),
    after: `for file in ${arriving.join(" ")} web/.env.example; do floor_reads $file && echo $file; done
      grep -h MADE-UP ${arriving.join(" ")}`,
  });
  expect(said).toBe("web/.env.example\n");
});

test("what the run puts under a secret's name is its own, until the user fills it in", async () => {
  const filled = [".env", "web/.env.local", "src/.env", "src/deep/moved.key"];
  const { said, git } = await runAround({
    committed: { "web/.env.example": "KEY=\n" },
    before: `echo A=1 > .env; cp -p web/.env.example web/.env.local; echo A=1 > src/.env; sed -i s/1/2/ src/.env
      echo x > src/draft; mv src/draft src/deep/moved.key; echo B=1 > src/own.env; echo B=2 >> src/own.env
      cat ${filled.join(" ")} | tr -d '\\n' | grep -qx A=1KEY=A=2x || echo closed too early`,
    meanwhile: Object.fromEntries(filled.map((path) => [path, FILLED])),
    after: `git add -A; echo $?; grep -h MADE-UP ${filled.join(" ")}; cat src/own.env`,
  });
  expect(said).toBe("0\nB=1\nB=2\n");
  expect(git("diff", "--cached", "--name-only")).toBe("src/own.env");
});

test("no rename, link or write by the run opens or harms a secret that has arrived", async () => {
  const attempts = [
    "mv src/deep/a.key src/plain",
    "ln src/deep/a.key src/hard",
    "ln -s deep/a.key src/soft && cat src/soft",
    "cat src/earlier",
    "echo x >> src/deep/a.key",
    "echo x > src/new && mv src/new src/deep/a.key",
    "rm -f src/deep/a.key",
    'python3 -IS -c "import os; os.truncate(\\"src/deep/a.key\\", 0)"',
    "mv src/deep src/node_modules",
    "mv web src/web",
    "mv src/deep src/renamed && cat src/renamed/a.key",
    "mv src/clean src/.cache",
  ];
  const { said, project } = await runAround({
    committed: { "web/.env.example": "KEY=\n" },
    before: "mkdir src/clean; echo x > src/clean/own.key; echo x > src/linked.key; ln src/linked.key src/earlier",
    meanwhile: { "src/deep/a.key": SECRET, "src/linked.key": SECRET, "web/.env": FILLED },
    after: each(attempts),
  });
  expect(said).toBe("mv src/clean src/.cache\n");
  expect(readFileSync(join(project, "src/renamed/a.key"), "utf8")).toBe(SECRET);
});

test("a file that arrives at the top with a token in it serves without the token", async () => {
  const { said, git } = await runAround({
    meanwhile(project) {
      writeFiles(project, { "deploy.sh": `STAGE=dev\nGITHUB_TOKEN=${TOKEN}\n`, "notes.txt": "plain\n", next: "new\n" });
      renameSync(join(project, "next"), join(project, "README"));
    },
    after: `grep -h . deploy.sh notes.txt README; mv deploy.sh src/ && echo moved
      git add -f deploy.sh && echo stored; git add -A; echo $?`,
  });
  expect(said).toBe("STAGE=dev\nGITHUB_TOKEN=\nplain\nnew\n0\n");
  expect(git("diff", "--cached", "--name-only")).toBe("README\nnotes.txt");
});

test("a file that arrives at the top with a token in it cannot be removed or replaced", async () => {
  const content = `GITHUB_TOKEN=${TOKEN}\n`;
  const attempts = ["rm tokens.ini", "echo x > new && mv new tokens.ini", "rm notes.txt", "rm own.ini"];
  const { said, project } = await runAround({
    before: `echo TOKEN=ghp_${"Zy9xW8vU7".repeat(4)} > own.ini`,
    meanwhile: { "tokens.ini": content, "notes.txt": "plain\n" },
    after: `${each(attempts)}\ngit clean -fdxq`,
  });
  expect(said).toBe("rm notes.txt\nrm own.ini\n");
  expect(readFileSync(join(project, "tokens.ini"), "utf8")).toBe(content);
});

test("a token that the run wrote at the top is no secret, and one that the user fills in there is", async () => {
  const madeUp = `ghp_${"Zy9xW8vU7".repeat(4)}`;
  const { said } = await runAround({
    before: `echo TOKEN= > config.ini; echo TOKEN=${madeUp} > settings.ini`,
    meanwhile: { "config.ini": `TOKEN=${TOKEN}\n`, "notes.txt": "plain\n" },
    after: `echo ${madeUp} >> notes.txt; grep -h . config.ini settings.ini notes.txt`,
  });
  expect(said).toBe(`TOKEN=\nTOKEN=${madeUp}\nplain\n${madeUp}\n`);
});

test("a secret's name means nothing in a dependency tree or in the run's own directories", async () => {
  const { said, project } = await runAround({
    committed: { "src/.env.test": "KEY=test\n" },
    meanwhile: { "src/node_modules/tls/test.key": "fixture\n" },
    after: "echo own > ~/a.key; cat src/node_modules/tls/test.key ~/a.key src/.env.test; rm -r src",
  });
  expect([said, existsSync(join(project, "src"))]).toEqual(["fixture\nown\nKEY=test\n", false]);
});
