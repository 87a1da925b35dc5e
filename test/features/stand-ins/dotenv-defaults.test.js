import { spawnSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { allow } from "../../../src/index.js";
import { cageIn, CLI, setUp } from "../../support/cage.js";
import { makeHome, SECRET, writeFiles } from "../../support/home.js";
import { firstLine } from "../../support/probe.js";

const TOKEN = `ghp_${"Ab3dE6gH9".repeat(4)}`;
const STAND_INS = { dotenv: {} };

test("a stand-in has what bundlers publish, unless the value is a credential", async () => {
  const published = "VITE_API=https://api.invalid/v1\nexport NEXT_PUBLIC_NAME='a b'\n";
  const others = `VITE_GITHUB=${TOKEN}\nVITE_DB=postgres://app:s3cr3t9x@db/a\nVITE_PASSWORD=hunter2\nMY_VITE_X=1\n`;
  const { sh } = await setUp(STAND_INS, { files: { ".env": `\uFEFF${published}${others}`.replaceAll("\n", "\r\n") } });
  expect((await sh("grep = .env")).stdout).toBe(published);
});

test("a stand-in has the values of the committed template, and a run cannot use that to try a guess", async () => {
  const place = makeHome();
  writeFiles(place.project, { ".env.example": 'PORT="3000"\nMODE=dev\nLEVEL=info\nPIN=\n' });
  place.git("add", "-A");
  place.git("commit", "-qm", "template");
  writeFiles(place.project, { ".env": "PORT=3000\nMODE=live\nLEVEL=info\nLEVEL=debug\nPIN=1234\nCODE=77\n" });
  const { sh } = await cageIn(place, STAND_INS);
  const committedGuess = await sh("echo PIN=1234 >> .env.example; git commit -qam guess; grep = .env");
  place.git("reset", "--hard", "HEAD^");
  await sh("echo CODE=77 >> .env.example");
  const leftGuess = await sh("grep = .env");
  expect([committedGuess.stdout, leftGuess.stdout]).toEqual(["PORT=3000\n", "PORT=3000\n"]);
});

test("the person is told once which names were withheld, and the run is not", async () => {
  const files = { ".env": `DATABASE_URL=postgres://localhost/dev\nSTRIPE=${SECRET}\nVITE_A=1\nEMPTY=\n` };
  const { sh, project } = await setUp(STAND_INS, { files });
  const { stdout, warnings } = await sh("cat .env .env $RUNCAGE_DENIALS");
  expect(stdout).not.toMatch(/DATABASE_URL|STRIPE/);
  const withheld = warnings.filter(({ code }) => code === "DOTENV_WITHHELD").map(({ message }) => message);
  expect(withheld).toEqual([expect.stringContaining(`${project}/.env without DATABASE_URL, STRIPE. `)]);
  expect(withheld[0]).toContain("--keep NAME");
  expect((await sh("true")).warnings.map(({ code }) => code)).not.toContain("DOTENV_WITHHELD");
});

test("allow gives a live run a value at once, and saves it for the project", async () => {
  const { cage, home, project, settings } = await setUp(STAND_INS, { files: { ".env": `DB=dev\nKEY=${SECRET}\n` } });
  const run = await cage.spawn(["bash", "-c", "grep -c = .env; read; grep = .env"]);
  let output = "";
  run.stdout.on("data", (chunk) => (output += chunk));
  await firstLine(run.stdout);
  const configFile = join(home, "config.json");
  const options = { cwd: project, configFile };
  writeFiles(home, { "config.json": '{ "dotenv": "closed" }' });
  await expect(allow(settings.stateDir, { ...options, keep: ["DB"] })).rejects.toThrow("closes dotenv files");
  writeFiles(home, { "config.json": "{}" });
  await expect(allow(settings.stateDir, { ...options, keep: [`KEY=${SECRET}`] })).rejects.toThrow('"KEY=..." is no');
  const { applied, saved } = await allow(settings.stateDir, { ...options, keep: ["DB"] });
  run.stdin.end("\n");
  const report = await run.result;
  expect([output, applied.keep, saved.keep]).toEqual(["0\nDB=dev\n", ["DB"], ["DB"]]);
  expect(report.allowed).toEqual([{ by: "allow", hosts: [], keep: ["DB"] }]);
  expect(Object.values(JSON.parse(readFileSync(configFile, "utf8")).projects)).toEqual([{ dotenv: { keep: ["DB"] } }]);
});

test("--keep lets one value through, and is refused where dotenv files are closed", () => {
  const { home, project, env } = makeHome();
  writeFiles(project, { ".env": `DB=dev\nKEY=${SECRET}\n` });
  const runcage = (...args) => spawnSync(CLI, args, { cwd: project, env, encoding: "utf8" });
  const read = ["--scope", "off", "--", "grep", "=", ".env"];
  expect(runcage("run", "--keep", "DB", ...read)).toMatchObject({
    stdout: "DB=dev\n",
    stderr: expect.stringContaining("without KEY. "),
  });
  expect(runcage("allow", "--keep", "DB").stdout).toContain("keep DB");
  expect(runcage("run", ...read).stdout).toBe("DB=dev\n");
  writeFiles(home, { ".config/runcage/config.json": '{ "dotenv": "closed" }' });
  expect(runcage("run", "--keep", "DB", ...read).stderr).toContain("--keep would have no effect");
  expect(runcage("allow", "--keep", "DB").stderr).toContain("--keep would have no effect");
});
