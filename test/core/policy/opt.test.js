import { symlinkSync } from "node:fs";
import { expect, test } from "vitest";
import { loadPolicyData } from "../../../src/core/policy/data.js";
import { collectGrants, isGranted } from "../../../src/core/policy/grants.js";
import { isSearched } from "../../../src/core/policy/rules.js";
import { surveyAreas } from "../../../src/core/policy/survey/areas.js";
import { makeHome, writeFiles } from "../../support/home.js";
import { settingsFor } from "./support.js";

const PROGRAM = "#!/bin/sh\n";

test("of /opt a run gets the installations that its tools lead to, and nothing that a run has named", () => {
  const place = makeHome();
  const [opt, system] = [`${place.root}/opt`, `${place.root}/system`];
  const tools = ["maven/boot/a.jar", "maker/browser/data.pak", "lint/rules", "jdk/conf/net", "corp/ca.pem"];
  const others = ["shop/settings.yml", "maker/billing/settings.yml", "corp/notes", "/"];
  writeFiles(opt, Object.fromEntries([...tools, ...others].map((name) => [name, ""])));
  const programs = ["maven/bin/mvn", "maker/browser/browse", "lint/lint", "jdk/bin/java", "shop/bin/serve"];
  writeFiles(opt, Object.fromEntries(programs.map((name) => [name, PROGRAM])));
  writeFiles(system, { lint: `${PROGRAM}exec ${opt}/lint/lint ${opt}/shop/settings.yml` });
  symlinkSync(`${opt}/maker/browser/browse`, `${system}/browse`);
  writeFiles(place.project, { "bin/start": `${PROGRAM}${opt}/shop/bin/serve` });
  symlinkSync(`${opt}/shop/bin/serve`, `${place.project}/bin/serve`);

  const data = structuredClone(loadPolicyData());
  data.toolchains.optional.root = opt;
  data.access.read[0].paths.push(system);
  const settings = settingsFor(place, {}, { env: { SSL_CERT_FILE: `${opt}/corp/ca.pem` } });
  const { site, holes } = surveyAreas(settings, data, { text: "" });
  const searchPath = [`${opt}/maven/bin`, system, `${place.project}/bin`];
  const { grants } = collectGrants(site, holes, { command: `${place.project}/bin/start`, searchPath, read: [] }, []);
  expect([...tools, ...others].filter((name) => isGranted(grants, `${opt}/${name}`))).toEqual(tools);
  expect(grants.filter(({ path }) => path.startsWith(opt)).every(({ rule }) => isSearched(rule))).toBe(true);
  expect(isGranted(grants, "/opt/anything")).toBe(false);
});
