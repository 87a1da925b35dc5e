import { createHash } from "node:crypto";
import { existsSync } from "node:fs";
import { createRequire } from "node:module";
import { expect, test } from "vitest";
import { eventsJsonSchema } from "../../src/cli/events-schema.js";
import { checked } from "../support/events.js";
import { cliHome } from "./support.js";

test("a checkout lives from create to dispose, and its report signs the patch", async () => {
  const { runcage } = cliHome();
  const { id, path } = checked((await runcage("checkout", "create", "--repo", ".", "--json")).json(), "checkout");
  const work = (script, ...flags) => runcage("run", ...flags, "--checkout", id, "--", "sh", "-c", script);
  await work("echo installed >lock");
  expect(await runcage("checkout", "mark", id)).toMatchObject({ status: 0, stdout: "" });
  const { patchDigest } = (await work("echo fix >>README", "--json")).json();
  const { stdout: patch } = await runcage("checkout", "diff", id);
  expect(patch.match(/^diff .*/gm)).toEqual(["diff --git a/README b/README"]);
  expect(patchDigest).toBe(`sha256:${createHash("sha256").update(patch).digest("hex")}`);
  await work("printf '\\351\\n' >>README");
  const { patchBase64 } = checked((await runcage("checkout", "diff", id, "--json")).json(), "checkout");
  expect(Buffer.from(patchBase64, "base64").toString("latin1")).toContain("+\xe9\n");
  await runcage("gc");
  await runcage("checkout", "reset", id);
  expect([existsSync(`${path}/README`), existsSync(`${path}/lock`)]).toEqual([true, false]);
  await runcage("checkout", "dispose", id);
  expect(checked((await runcage("checkout", "diff", id, "--json")).json(), "failure").code).toBe("CHECKOUT_NOT_FOUND");
});

test("the package exports the schema that the tests hold the output to", () => {
  expect(createRequire(import.meta.url)("runcage/events.schema.json")).toEqual(eventsJsonSchema());
});

test("ls lists what is stored with its size, and follows no link", async () => {
  const { runcage, project } = cliHome();
  expect((await runcage("ls", "--json")).json()).toEqual([]);
  const id = (await runcage("checkout", "create", "--repo", ".")).stdout.trim();
  const fill = "head -c 3M /dev/urandom >big; ln big twin; ln -s /usr out; mkdir -m 0 shut";
  await runcage("run", "--checkout", id, "--", "sh", "-c", fill);
  await runcage("run", "--undo", "--", "touch", "new");
  const items = (await runcage("ls", "--json")).json().map((item) => checked(item, "storedItem"));
  expect(items).toMatchObject([
    { kind: "checkout", id, bytesComplete: false },
    { kind: "snapshots", workspace: project, runs: [expect.any(String)], bytesComplete: true },
    { kind: "home", workspace: project },
  ]);
  expect(Math.floor(items[0].bytes / 2 ** 20)).toBe(3);
  expect((await runcage("ls")).stdout).toMatch(new RegExp(`^checkout +${id} +over 3\\.\\d MiB`, "m"));
});

test.each([
  ["checkout dif x", "Did you mean diff?"],
  ["checkout create", "--repo DIR"],
  ["checkout mark", "Name the checkout"],
  ["checkout diff x --ref main", "only for checkout create"],
  ["run --checkout x --workspace . -- true", "Drop one"],
])("`%s` is refused", async (line, words) => {
  expect((await cliHome().runcage(...line.split(" "))).stderr).toContain(words);
});
