// The user goes on working while a run is live, and renames directories above its holes.
import { mkdirSync, renameSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { setUp } from "../support/cage.js";
import { SECRET, writeFiles } from "../support/home.js";
import { all, firstLine, python } from "../support/probe.js";

const READ = (path) => `open("${path}").read()`;
const WRITE = (path) => `open("${path}", "w")`;
const MOVE = (from, to) => `os.rename("${from}", "${to}")`;

test("a directory above a secret stays where the user renamed it to", async () => {
  const { cage, project } = await setUp();
  await expectAfter(cage, () => renameSync(`${project}/services`, `${project}/backend`), {
    ...all("EACCES", [MOVE("backend", "src/moved"), MOVE("backend/api", "src/moved"), READ("backend/api/.env")]),
    [WRITE("backend/api/.env.local")]: "EACCES",
    'os.chmod("backend", 0)': "EPERM",
    ...all("ok", [READ("backend/api/README"), WRITE("backend/api/new"), MOVE("backend/api/new", "src/new")]),
  });
});

test("a new directory into which the user moved a hole cannot be carried under a rule", async () => {
  const { cage, project } = await setUp();
  const restructure = () => {
    for (const name of ["apps/deep", "settings", "plain/deep"]) mkdirSync(join(project, name), { recursive: true });
    renameSync(`${project}/services`, `${project}/apps/deep/backend`);
    renameSync(`${project}/.env`, `${project}/settings/values`);
  };
  await expectAfter(cage, restructure, {
    ...all("EACCES", [MOVE("apps", "src/moved"), MOVE("settings", "src/moved"), READ("settings/values")]),
    'os.mkdir("src/empty"); call("renameat2", -100, b"src/empty", -100, b"apps", 2)': "EACCES",
    [`os.chmod("settings", 0o300); ${MOVE("settings", "src/moved")}`]: "EACCES",
    'os.chmod("settings", 0o700)': "ok",
    [MOVE("plain", "src/plain")]: "ok",
  });
});

test.each([
  ["the workspace", (project) => project],
  ["the directory above the workspace", dirname],
])("missing names stay closed after the user renames %s", async (_, choose) => {
  const { cage, project } = await setUp();
  await expectAfter(cage, () => renameSync(choose(project), `${choose(project)}-2`), {
    ...all("EACCES", [".envrc", ".MCP.json", ".git/commondir", ".env.local"].map(WRITE)),
    ...all("EACCES", [MOVE("src", ".vscode"), MOVE("services", "src/moved"), MOVE(".git", "src/moved")]),
    'os.mkdir(".vscode")': "ok",
    [WRITE(".vscode/tasks.json")]: "EACCES",
    ...all("ok", [WRITE(".vscode/extensions.json"), WRITE("notes")]),
  });
});

test("holes that an editor replaces after a rename stay closed, and a harmless file stays open", async () => {
  const files = { "conf/db.yaml": SECRET, "conf/rules": "x", "conf/test.env": "A=1" };
  const config = { secrets: ["conf/db.yaml"], protect: ["conf/rules"], notSecret: ["**/test.env"] };
  const { cage, project } = await setUp(config, { files });
  const renameAndEdit = () => {
    renameSync(`${project}/conf`, `${project}/etc`);
    for (const name of ["db.yaml", "rules", "test.env"]) {
      writeFileSync(`${project}/etc/saving`, "new");
      renameSync(`${project}/etc/saving`, `${project}/etc/${name}`);
    }
    writeFiles(project, { "etc/secrets/token": SECRET });
  };
  await expectAfter(cage, renameAndEdit, {
    ...all("EACCES", [READ("etc/db.yaml"), WRITE("etc/rules"), READ("etc/secrets/token")]),
    ...all("ok", [READ("etc/rules"), READ("etc/test.env")]),
  });
});

/** Makes `change` outside once the run has started, and then expects the outcome of each attempt inside. */
async function expectAfter(cage, change, expected) {
  const program = `print(flush=True); print(json.dumps({code: attempt(code) for code in json.loads(input())}))`;
  const live = await cage.spawn(python(program));
  let output = "";
  live.stdout.on("data", (chunk) => (output += chunk));
  await firstLine(live.stdout);
  change();
  live.stdin.end(`${JSON.stringify(Object.keys(expected))}\n`);
  await live.flushed;
  expect(JSON.parse(output)).toEqual(expected);
}
