import { execFileSync, spawn } from "node:child_process";
import { readFileSync } from "node:fs";
import { expect, onTestFinished, test } from "vitest";
import { FEATURES } from "../../src/features/list.js";
import { NO_PRELOAD, rounds, setUp } from "../support/cage.js";
import { makeHome } from "../support/home.js";

const PROGRAM = readFileSync(new URL("../support/operations.py", import.meta.url), "utf8");
const SEEDS = Array.from({ length: rounds(Number(process.env.RUNCAGE_TEST_SEEDS ?? 15)) }, (_, at) => at + 1);

const python = (seed, mode) => ["-IS", "-c", PROGRAM, String(seed), mode];
const uncaged = ({ project, env }, args) => execFileSync("python3", args, { cwd: project, env, encoding: "utf8" });

function startOutside({ project, env }, seed) {
  execFileSync("mkfifo", ["requests", "replies"], { cwd: project });
  const outside = spawn("python3", python(seed, "outside"), { cwd: project, env, stdio: "ignore" });
  onTestFinished(() => outside.kill());
}

/** With a record of the writes, every change takes the longer way through the broker. */
function keepRecord({ root, project }) {
  const prepare = async () => ({ writeRecord: { file: `${root}/record`, roots: [project] } });
  FEATURES.push({ hooksFor: () => ({ prepare }) });
  onTestFinished(() => FEATURES.pop());
}

test.each(SEEDS)(
  "random file operations give the same results and the same tree as uncaged (seed %i)",
  async (seed) => {
    const [control, caged] = [makeHome(), await setUp(seed % 2 ? {} : NO_PRELOAD)];
    if (seed % 3 === 0) keepRecord(caged);
    for (const place of [control, caged]) startOutside(place, seed);
    const expected = uncaged(control, python(seed, "1500"));
    const { stdout, stderr, denials, warnings } = await caged.cage.run(["python3", ...python(seed, "1500")]);
    const [got, wanted] = [stdout.split("\n"), expected.split("\n")];
    const first = wanted.findIndex((line, at) => line !== got[at]);
    expect(got[first], stderr).toBe(wanted[first]);
    const leftovers = warnings.filter(({ code }) => code !== "ABI_CAPPED");
    expect({ lines: got.length, denials, warnings: leftovers }).toEqual({
      lines: wanted.length,
      denials: [],
      warnings: [],
    });
    expect(uncaged(caged, python(seed, "show"))).toBe(uncaged(control, python(seed, "show")));
    expect(expected).toMatch(/ run b'\d+/);
    expect(wanted.filter((line) => line.endsWith(" None") && !/ E[A-Z]+ /.test(line)).length).toBeGreaterThan(50);
  },
);
