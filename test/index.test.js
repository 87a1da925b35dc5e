import { build } from "esbuild";
import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { expect, test } from "vitest";
import { packageRoot } from "../src/core/installation.js";
import * as library from "../src/index.ts";
import { makeHome } from "./support/home.js";

test("the package exports its documented functions and nothing else", () => {
  const cages = "CageError createCage directoriesOf loadConfig version";
  const config = "check doctor explain init plan selftest";
  const evidence = "publicKey readLog verifyLog verifyReport";
  const live = "allow followDenials listRuns readDenials stopRun";
  const changes = "accept diff gc held listStored review storedIds tellAgain undo";
  const documented = [cages, config, evidence, live, changes].flatMap((names) => names.split(" "));
  expect(Object.keys(library).sort()).toEqual(documented.sort());
});

test.each(["esm", "cjs"])("a program that bundles the library as %s is told to mark it external", async (format) => {
  const { root, project, env } = makeHome();
  const outfile = join(root, "out/a/b", format === "esm" ? "app.mjs" : "app.cjs");
  const contents = `import { createCage } from "./dist/lib/index.js"; createCage().catch((error) => console.log(error.message));`;
  const stdin = { contents, resolveDir: packageRoot };
  await build({ stdin, outfile, format, bundle: true, platform: "node", logLevel: "error" });
  const said = execFileSync(process.execPath, [outfile], { cwd: project, env, encoding: "utf8" });
  expect(said).toContain("mark the package runcage as external");
});
