import { execFileSync } from "node:child_process";
import { generateKeyPairSync } from "node:crypto";
import { readdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { canonicalJson } from "../../../src/core/audit/canonical.js";
import { publicKey } from "../../../src/core/audit/keys.js";
import { publishOnce } from "../../../src/core/fs/replace.js";
import { verifyReport } from "../../../src/core/audit/verify.js";
import { setUpRecorder } from "./fixture.js";

test("a report verifies however it is formatted, also with odd bytes in a path", async () => {
  const { stateDir, record } = setUpRecorder();
  const report = await record({}, { planted: ['caf\udce9/"é":\\\n.envrc'] });
  const reordered = Object.fromEntries(Object.entries(report).reverse());
  const saved = `\ufeff${JSON.stringify(reordered, null, 5).replaceAll("\n", "\r\n")}`;
  for (const form of [report, saved]) {
    expect(verifyReport(form, { stateDir })).toEqual({
      ok: true,
      id: report.id,
      keyId: report.signature.keyId,
      unsigned: [],
    });
  }
});

test.each([
  ["another exit code", (text) => text.replace('"exitCode":0', '"exitCode":1'), "changed"],
  ["another base commit", (text) => text.replace("aaaaaaaa", "bbbbbbbb"), "changed"],
  ["a field less", (text) => text.replace('"planted":[],', ""), "changed"],
  ["a field more", (text) => text.replace("{", '{"stdout":"x",'), "changed"],
  ["a field named __proto__", (text) => text.replace("{", '{"__proto__":{"a":1},'), "changed"],
  ["a field more in its signature", (text) => text.replace('"algorithm"', '"by":"x","algorithm"'), "changed"],
  ["an overflowing number for a null", (text) => text.replace('"signal":null', '"signal":1e999'), "changed"],
  ["a path for a key id", (text) => text.replace('"keyId":"', '"keyId":"../signers/'), "changed"],
  ["a key twice", (text) => text.replace("{", '{"exitCode":1,'), "malformed"],
  ["no signature", (text) => text.replace(/,"signature":.*/, "}"), "unsigned"],
  ["its end missing", (text) => text.slice(0, -9), "malformed"],
  ["absurd nesting", (text) => text.replace("{", `{"a":${"[".repeat(1e5)}${"]".repeat(1e5)},`), "malformed"],
])("a report with %s does not verify", async (_, tamper, reason) => {
  const { stateDir, record } = setUpRecorder();
  const text = JSON.stringify(await record());
  expect(verifyReport(text, { stateDir }).ok).toBe(true);
  expect(verifyReport(tamper(text), { stateDir })).toMatchObject({ ok: false, reason });
});

test("a library result verifies with its output named as unsigned, unless its ok is untrue", async () => {
  const { stateDir, record } = setUpRecorder();
  const result = { ...(await record({}, { exitCode: 3 })), stdout: Buffer.from("out"), stderr: "", ok: false };
  expect(verifyReport(result, { stateDir })).toMatchObject({ ok: true, unsigned: ["stdout", "stderr", "ok"] });
  expect(verifyReport({ ...result, ok: true }, { stateDir })).toMatchObject({ ok: false, reason: "changed" });
});

test("another machine verifies with the public key, as a file or as text, and with no other", async () => {
  const { stateDir, record } = setUpRecorder();
  const elsewhere = setUpRecorder().stateDir;
  const report = await record();
  const { path, pem } = publicKey(stateDir);
  const rsa = generateKeyPairSync("rsa", { modulusLength: 512 }).publicKey.export({ type: "spki", format: "pem" });
  const reasons = (keys) => keys.map((key) => verifyReport(report, { key }).reason);
  expect(reasons([path, pem, publicKey(elsewhere).pem])).toEqual([undefined, undefined, "unknown-key"]);
  expect(reasons([rsa, stateDir, join(stateDir, "none")])).toEqual(["bad-key", "bad-key", "bad-key"]);
  expect(verifyReport(report, { stateDir: elsewhere })).toMatchObject({ ok: false, reason: "unknown-key" });
});

test("openssl agrees with the signature over the canonical JSON", async () => {
  const { root, stateDir, record } = setUpRecorder();
  const { signature, ...signed } = await record();
  writeFileSync(join(root, "signed"), canonicalJson(signed));
  writeFileSync(join(root, "signature"), Buffer.from(signature.value, "base64"));
  const args = ["-pubin", "-inkey", publicKey(stateDir).path, "-rawin", "-in", "signed", "-sigfile", "signature"];
  expect(execFileSync("openssl", ["pkeyutl", "-verify", ...args], { cwd: root, encoding: "utf8" })).toMatch(/Success/);
});

test("reports verify after the key was removed or replaced, and a running cage takes up the new one", async () => {
  const { stateDir, record } = setUpRecorder();
  const keyFile = join(stateDir, "signing-key.pem");
  const reports = [await record()];
  expect(statSync(keyFile).mode & 0o777).toBe(0o600);
  rmSync(keyFile);
  reports.push(await record());
  writeFileSync(keyFile, execFileSync("openssl", ["genpkey", "-algorithm", "ed25519"]));
  reports.push(await record());
  expect(new Set(reports.map((report) => report.signature.keyId)).size).toBe(3);
  expect(reports.map((report) => verifyReport(report, { stateDir }).ok)).toEqual([true, true, true]);
});

test("a damaged key stops the run and is left as it is", async () => {
  const { stateDir, begin } = setUpRecorder();
  const keyFile = join(stateDir, "signing-key.pem");
  writeFileSync(keyFile, "damaged");
  await expect(begin()).rejects.toMatchObject({ code: "AUDIT_FAILED", message: expect.stringContaining(keyFile) });
  expect(readFileSync(keyFile, "utf8")).toBe("damaged");
});

test("of two makers of a key the first wins, and no draft stays", () => {
  const { stateDir } = setUpRecorder();
  for (const maker of ["first", "second"]) publishOnce(stateDir, "key", maker);
  expect([readFileSync(join(stateDir, "key"), "utf8"), readdirSync(stateDir)]).toEqual(["first", ["key"]]);
});
