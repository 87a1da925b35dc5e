import { existsSync, readdirSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { writeFiles } from "../support/home.js";
import { cliHome } from "./support.js";

test.each(["missing/report.json", "src", "/proc/report.json", "/dev/fd/99"])(
  "--report %s is refused before the command starts",
  async (target) => {
    const { runcage, project } = cliHome();
    const result = await runcage("run", "--report", target, "--", "touch", "src/ran");
    expect(result).toMatchObject({ status: 125, stderr: expect.stringContaining("--report") });
    expect(existsSync(join(project, "src/ran"))).toBe(false);
  },
);

test.each([
  ["symlink", 'ln -s "$0/notes/todo.txt" src/report.json'],
  ["FIFO", "mkfifo src/report.json"],
  ["forgery", "echo {} > src/report.json"],
])("a %s that the run leaves in the report's place is replaced", async (_, script) => {
  const { runcage, project, home } = cliHome();
  expect((await runcage("run", "--report", "src/report.json", "--", "sh", "-c", script, home)).status).toBe(0);
  expect(JSON.parse(readFileSync(join(project, "src/report.json"), "utf8")).outcome).toBe("exited");
  expect(readFileSync(join(home, "notes/todo.txt"), "utf8")).toBe("buy milk\n");
});

test("a report's directory that the run swaps for a link is not followed, then or in the next run", async () => {
  const { runcage, project, home } = cliHome();
  writeFiles(project, { "src/out/": "" });
  const flags = ["run", "--report", "src/out/todo.txt", "--"];
  const swapped = await runcage(...flags, "sh", "-c", 'mv src/out src/moved && ln -s "$0/notes" src/out', home);
  expect(swapped).toMatchObject({ status: 125, stderr: expect.stringContaining("src/moved/todo.txt") });
  expect(await runcage(...flags, "true")).toMatchObject({ status: 125, stderr: expect.stringContaining("symlink") });
  expect(readFileSync(join(home, "notes/todo.txt"), "utf8")).toBe("buy milk\n");
});

test("a directory in the report's place fails the run, and the report is kept beside it", async () => {
  const { runcage, project } = cliHome();
  const { status, stderr } = await runcage("run", "--report", "src/report.json", "--", "mkdir", "src/report.json");
  const kept = readdirSync(join(project, "src")).find((name) => name.startsWith("runcage-report-"));
  expect([status, stderr]).toEqual([125, expect.stringContaining(kept)]);
});

test("a link that is in the report's place from the start is refused", async () => {
  const { runcage, project, home } = cliHome();
  symlinkSync(join(home, "notes/todo.txt"), join(project, "report.json"));
  expect((await runcage("run", "--report", "report.json", "--", "true")).stderr).toContain("not a regular file");
});

test("a report can go to a descriptor", async () => {
  const result = await cliHome().shell(`"$CLI" run --report /dev/fd/3 -- echo hidden 3>&1 >/dev/null`);
  expect(result.json()).toMatchObject({ version: 1, exitCode: 0 });
});
