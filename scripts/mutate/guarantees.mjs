// Writes docs/internals/guarantees.md from the table of probes, or with --check fails if that page is stale.
// usage: guarantees.mjs [--check]
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { format, resolveConfig } from "prettier";
import { root } from "../common.mjs";
import { AREAS, PROBES } from "./table.mjs";

const PAGE = join(root, "docs/internals/guarantees.md");
const OPENING = `<!-- Written by \`npm run guarantees\` from scripts/mutate/probes/. Edit those files, not this one. -->

# Guarantees

What runcage promises, how, where each promise ends, and the tests that hold it. Beside each test stand its probes: edits
that take the safeguard out, after which that test has to fail with a given message. There are ${PROBES.length} of them.
Each edit stands above the code that it changes, as a comment \`// probe NAME: EDIT\`.

\`\`\`sh
npm run mutate -- memfd-refused   # one probe; an area's name runs all of its probes
npm run mutate                    # all; needs root, and boots a guest unless --no-guest is given
npm run mutate -- --check         # only that each marker fits its code and each test exists
\`\`\`

Probes run in a scratch copy, in namespaces of their own: loopback alone, and no other process. Their tests must first pass unedited. A marker that
does not fit, a build error, a file that does not load and a missing or skipped test are errors, and never a catch.
[Security](../security.md) says what is not a boundary at all.`;

const { check } = parseArgs({ options: { check: { type: "boolean" } } }).values;
const draft = [OPENING, ...AREAS.flatMap(describeArea)].join("\n\n");
const page = await format(draft, { ...(await resolveConfig(PAGE)), filepath: PAGE });
if (!check) writeFileSync(PAGE, page);
else if (!existsSync(PAGE) || readFileSync(PAGE, "utf8") !== page) {
  console.error("docs/internals/guarantees.md is stale. Run `npm run guarantees`, and commit the result.");
  process.exitCode = 1;
}

function describeArea({ name, heading, guarantees }) {
  return [`## ${heading} (\`${name}\`)`, ...guarantees.map(describeGuarantee)];
}

function describeGuarantee({ guarantee, mechanism, limit, probes }) {
  const byTest = new Map();
  for (const [name, { test }] of Object.entries(probes)) {
    const link = `[${test[1].replace(/[[\]*_<]/g, "\\$&")}](../../${test[0]})`;
    byTest.set(link, [...(byTest.get(link) ?? []), `\`${name}\``]);
  }
  const tests = [...byTest].map(([link, names]) => `- Test: ${link} (${names.join(", ")})`);
  return [`**${guarantee}**`, "", `- Mechanism: ${mechanism}`, `- Limit: ${limit}`, ...tests].join("\n");
}
