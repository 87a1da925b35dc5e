import { describe, expect, test } from "vitest";
import { createCage } from "../../../src/cage.ts";
import { setUp } from "../../support/cage.js";

const refusal = (cause) => ({ code: "CONFIG_INVALID", started: false, message: expect.stringMatching(cause) });

describe("an option of the wrong kind is refused by name", () => {
  test.each([
    [{ cwd: 1 }, /^cwd must be a path/],
    [{ env: "A=b" }, /^env must be an object/],
    [{ resolveHost: "8.8.8.8" }, /^resolveHost must be a function/],
    [{ checkPaths: "no" }, /^checkPaths must be true or false/],
    [{ constructor: 1 }, /"constructor" is not an option here. The options are cwd, env/],
  ])("createCage with %j", async (options, cause) => {
    await expect(createCage({}, options)).rejects.toMatchObject(refusal(cause));
  });

  test.each([
    ["run", { input: 5 }, /^input must be a string or a Uint8Array/],
    ["run", { encoding: "klingon" }, /^encoding "klingon" is unknown/],
    ["run", { env: null }, /^env must be an object/],
    ["run", { env: { PORT: 3000 } }, /^env "PORT" needs .* a string value/],
    ["run", { env: JSON.parse('{ "__proto__": "a\\u0000b" }') }, /^env "__proto__" needs .* without NUL/],
    ["run", { stdio: "pipe" }, /"stdio" is not an option/],
    ["spawn", { cwd: "a\0b" }, /^cwd must be a path/],
    ["spawn", { signal: {} }, /^signal must be an AbortSignal/],
    ["spawn", { stdio: ["pipe", "pipe"] }, /^stdio must be "pipe", /],
    ["spawn", { stdio: ["pipe", -1, "pipe"] }, /^stdio must be "pipe", /],
    ["spawn", { onSuspend: true }, /^onSuspend must be a function/],
    ["spawn", ["-l"], /arguments go in its own array/],
  ])("%s with %j", async (method, options, cause) => {
    const { cage } = await setUp();
    await expect(cage[method](["true"], options)).rejects.toMatchObject(refusal(cause));
  });
});

test("process.env, a Buffer, and options left undefined or null all do", async () => {
  const { project, env } = await setUp();
  const cage = await createCage({ scope: "off" }, { cwd: project, env, resolveHost: null, checkPaths: undefined });
  const result = await cage.run(["cat"], { env: process.env, input: Buffer.from("hi"), signal: undefined });
  await cage.close();
  expect(result).toMatchObject({ ok: true, stdout: "hi" });
});
