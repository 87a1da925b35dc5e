import { createHash } from "node:crypto";
import { appendFileSync, chmodSync, cpSync, existsSync, rmSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { openCage } from "../../../src/cage.js";
import { decodeName, encodeName } from "../../../src/core/base/names.js";
import { HelperBinary } from "../../../src/core/helper/binary.js";
import { encodeMessage, messageReader } from "../../../src/core/helper/wire.js";
import { setUp } from "../../support/cage.js";

const OTHER_VERSION = "#!/bin/sh\nprintf '\\013\\0\\0\\0hello\\00099\\0000\\0' >&3; cat <&3\n";

test.each([
  ["missing", (path) => rmSync(path)],
  ["damaged", (path) => appendFileSync(path, "x")],
  ["not executable", (path) => chmodSync(path, 0o644)],
  [
    "of another version",
    (path) => {
      writeFileSync(path, OTHER_VERSION);
      writeFileSync(`${path}.sha256`, createHash("sha256").update(OTHER_VERSION).digest("hex"));
    },
  ],
])("a helper that is %s stops the run", async (_, spoil) => {
  const { settings, root, project } = await setUp();
  cpSync(dirname(new HelperBinary().path), `${root}/helper`, { recursive: true });
  const helper = new HelperBinary(`${root}/helper`);
  const cage = await openCage(settings, { helper });
  onTestFinished(() => cage.close());
  expect((await cage.run(["true"])).ok).toBe(true);
  spoil(helper.path);
  await expect(cage.run(["touch", "ran"])).rejects.toMatchObject({ code: "HELPER_INVALID" });
  expect(existsSync(`${project}/ran`)).toBe(false);
});

test("any bytes survive as a name, and as a field of a message that comes in pieces", () => {
  const samples = ["61ff62", "e282", "e282ac", "eda080", "f09f9280", "f09f928080", "efbfbd", "0a"].map((hex) =>
    Buffer.from(hex, "hex"),
  );
  const names = samples.map(decodeName);
  expect(names.map(encodeName)).toEqual(samples);
  const heard = [];
  const hear = messageReader((message) => heard.push(message));
  const first = encodeMessage([["first", { sum: "a=b" }], ...names.map((text) => ["name", { text }])]);
  for (const byte of Buffer.concat([first, encodeMessage([["next", { empty: "" }]])])) hear(Buffer.of(byte));
  expect(heard).toEqual([
    { verb: "first", fields: { sum: "a=b" }, records: names.map((text) => ({ name: "name", fields: { text } })) },
    { verb: "next", fields: { empty: "" }, records: [] },
  ]);
});

test("a field that holds NUL is refused, since it would begin a record of its own", () => {
  expect(() => encodeMessage([["argument", { text: "x\0rule" }]])).toThrow("holds NUL");
});
