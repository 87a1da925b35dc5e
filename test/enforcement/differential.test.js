import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { rounds, setUp } from "../support/cage.js";
import { makeHome } from "../support/home.js";

const PROGRAM = readFileSync(new URL("../support/operations.py", import.meta.url), "utf8");
const SEEDS = Array.from({ length: rounds(Number(process.env.RUNCAGE_TEST_SEEDS ?? 15)) }, (_, at) => at + 1);

test.each(SEEDS)(
  "random file operations give the same results and the same tree as uncaged (seed %i)",
  async (seed) => {
    const args = ["-IS", "-c", PROGRAM, String(seed), "1500"];
    const control = makeHome();
    const expected = execFileSync("python3", args, { cwd: control.project, env: control.env, encoding: "utf8" });
    const { cage } = await setUp();
    const { stdout, stderr, denials } = await cage.run(["python3", ...args]);
    const [got, wanted] = [stdout.split("\n"), expected.split("\n")];
    const first = wanted.findIndex((line, at) => line !== got[at]);
    expect(got[first], stderr).toBe(wanted[first]);
    expect({ lines: got.length, denials }).toEqual({ lines: wanted.length, denials: [] });
    expect(wanted.filter((line) => line.endsWith(" None") && !/ E[A-Z]+ /.test(line)).length).toBeGreaterThan(50);
  },
);
