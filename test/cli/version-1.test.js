// What users have stored must open in every release. version-1/ holds files of the first one: never write them anew.
import { createHash, createPublicKey, generateKeyPairSync } from "node:crypto";
import { chmodSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { writeFiles } from "../support/home.js";
import { cliHome } from "./support.js";

const sample = (name) => join(import.meta.dirname, "version-1", name);

function store(home, files) {
  const state = join(home, ".local/state/runcage");
  writeFiles(state, files);
  for (const name of Object.keys(files)) chmodSync(join(state, name), 0o600);
  chmodSync(state, 0o700);
  return state;
}

test("a stored report verifies", async () => {
  const result = await cliHome().runcage("verify", "--key", sample("key.pub"), sample("report.json"));
  expect(result).toMatchObject({ status: 0, stdout: expect.stringMatching(/^Verified/) });
});

test("a stored audit log is shown whole, and its chain goes on", async () => {
  const { runcage, home } = cliHome();
  const log = readFileSync(sample("audit.jsonl"), "utf8");
  store(home, { "audit.jsonl": log });
  expect((await runcage("log")).stdout).toMatch(/exited 3 .*1 denial\n.*\n.*timeout/);
  await runcage("run", "--", "true");
  expect((await runcage("log", "--verify")).stdout).toMatch(/^Intact: 6 entries/);
  const entries = (await runcage("log", "--json")).json();
  expect(entries.slice(0, 4)).toEqual(log.trim().split("\n").map(JSON.parse));
});

test("a stored starter config has no problem, also with every example switched on", async () => {
  const { runcage, saveConfig, home } = cliHome();
  writeFiles(home, { "projects/library/": "", "reference/": "" });
  const starter = readFileSync(sample("config.jsonc"), "utf8");
  for (const text of [starter, starter.replaceAll(/\/\/ (?="\w+":)/g, "")]) {
    const { status, stdout } = await runcage("check", "--config-only", "--config", saveConfig(text));
    expect(status, stdout).toBe(0);
  }
});

test("a stored signing key stays in use", async () => {
  const { runcage, home, root } = cliHome();
  const { privateKey } = generateKeyPairSync("ed25519");
  store(home, { "signing-key.pem": privateKey.export({ type: "pkcs8", format: "pem" }) });
  writeFiles(root, { "key.pub": createPublicKey(privateKey).export({ type: "spki", format: "pem" }) });
  await runcage("run", "--report", join(root, "report.json"), "--", "true");
  expect((await runcage("verify", "--key", join(root, "key.pub"), join(root, "report.json"))).status).toBe(0);
});

test.for([
  [null, "app", []],
  ["claude", "app-claude", ["--agent", "claude"]],
])("a kept home is found again, with agent %s", async ([agent, prefix, flags]) => {
  const { runcage, home, project } = cliHome();
  const digest = createHash("sha256").update(JSON.stringify([project, agent]));
  const name = `homes/${prefix}-${digest.digest("hex").slice(0, 24)}`;
  const state = store(home, { [`${name}/note`]: "kept\n" });
  for (const directory of ["homes", name]) chmodSync(join(state, directory), 0o700);
  expect((await runcage("run", ...flags, "--", "sh", "-c", "cat ~/note")).stdout).toBe("kept\n");
});
