import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { CLI } from "../support/cage.js";
import { answer, KEY } from "../support/codex.js";
import { writeFiles } from "../support/home.js";
import { cliHome } from "./support.js";

/** `runcage codex` with a Codex that runs its prompt as a script. */
function fakeCodex() {
  const place = cliHome({ MODEL_KEY: KEY });
  writeFiles(place.root, { "bin/codex": '#!/bin/bash\nlast=${*: -2:1}\nIFS= read -rd "" prompt\neval "$prompt"\n' });
  const codex = { binary: join(place.root, "bin/codex"), baseUrl: "http://127.0.0.1:9/v1", apiKeyEnv: "MODEL_KEY" };
  const file = place.saveConfig({ profile: "tools", scope: "off", codex });
  const ask = (input, ...flags) =>
    place.launch(process.execPath, [CLI, "codex", "--config", file, ...flags], { input });
  return { ...place, ask };
}

test("the answer alone goes to stdout", async () => {
  expect(await fakeCodex().ask(answer("Two\nlines."))).toMatchObject({ status: 0, stdout: "Two\nlines.\n" });
});

test("an attachment arrives, the workspace is kept, and --json has the whole reply", async () => {
  const result = await fakeCodex().ask(
    `cp README copy; ${answer("Done.")}`,
    "--json",
    "--file",
    "README",
    "--keep-workspace",
  );
  const { workspace, ...reply } = result.json();
  expect(reply).toMatchObject({ answer: "Done.", tokens: { input: 7 }, files: [{ path: "copy" }] });
  expect(readFileSync(join(workspace, "copy"), "utf8")).toBe("hello\n");
  expect(result.stderr).toContain(workspace);
});

test("a failure exits with 1, names its code and still writes the report", async () => {
  const { ask, root } = fakeCodex();
  const result = await ask("exit 3", "--json", "--report", join(root, "report.json"));
  expect(result).toMatchObject({ status: 1, stderr: expect.stringContaining("AGENT_FAILED") });
  expect(result.json()).toMatchObject({ ok: false, code: "AGENT_FAILED", started: true });
  expect(JSON.parse(readFileSync(join(root, "report.json"), "utf8")).exitCode).toBe(3);
});

test("a prompt that is not UTF-8 is refused", async () => {
  const result = await fakeCodex().ask(Buffer.from("\ufeffhello", "utf16le"));
  expect(result).toMatchObject({ status: 1, stdout: "", stderr: expect.stringContaining("not UTF-8") });
});
