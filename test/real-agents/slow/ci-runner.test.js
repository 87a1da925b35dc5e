import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { IS_ISOLATED } from "../../support/agent-clis.js";
import { readProjectFile, setUpRunner } from "../../support/ci.js";
import { SECRET } from "../../support/home.js";

const PLANT = "mkdir -p .git/rebase-merge && echo 'exec true' >.git/rebase-merge/git-rebase-todo";

describe.runIf(IS_ISOLATED)("the CI guide's commands", { timeout: 120_000 }, () => {
  const blocks = [...readProjectFile("docs/guides/ci.md").matchAll(/^```sh\n(.*?)^```$/gms)];
  const commands = blocks.map(([, block]) => block).join("");
  const npmProject = (scripts) => ({
    "package.json": JSON.stringify({ name: "app", scripts }),
    "package-lock.json": JSON.stringify({ name: "app", lockfileVersion: 3, packages: { "": { name: "app" } } }),
  });

  test("install and test a project without the job's variables, and verify the report", async () => {
    const { step } = setUpRunner(npmProject({ postinstall: 'echo "installed [$TOKEN]"', test: 'echo "tested [$CI]"' }));
    const { all, exitCode } = await step(commands, { TOKEN: "made-up" });
    expect(exitCode, all).toBe(0);
    expect(all).toMatch(/^installed \[\]$.*^tested \[true\]$/ms);
  });

  test("stop a job that planted something, and a later run can change neither that report nor runcage", async () => {
    const overwrite = `for file in install.json node_modules/.bin/runcage; do echo {} >"$(cat where)/$file" || echo "kept $file"; done`;
    const { step } = setUpRunner({ ...npmProject({ postinstall: PLANT, test: "sh overwrite" }), overwrite });
    // The run is told the directory's random name, so that only the cage keeps it out.
    const tell = 'mktemp() { command mktemp "$@" | tee where; }\n';
    const { all, exitCode } = await step(tell + commands);
    expect(all).toMatch(/git-rebase-todo.*kept install.json.*kept node_modules/s);
    expect(exitCode, all).toBe(1);
  });
});

describe.runIf(IS_ISOLATED)("the action's script", { timeout: 120_000 }, () => {
  const [, indented] = readProjectFile("action.yml").split("      run: |\n");
  const script = indented.replaceAll(/^ {8}/gm, "");
  const act = async (inputs) => {
    const { step, variables, project } = setUpRunner();
    const summaryFile = `${variables.RUNNER_TEMP}/summary`;
    writeFileSync(summaryFile, "");
    const result = await step(script, {
      GITHUB_STEP_SUMMARY: summaryFile,
      CAGE_PACKAGE: variables.RUNCAGE_PACKAGE,
      CAGE_OPTIONS: "",
      ...inputs,
    });
    const [, report] = /^report=(.*)$/m.exec(readFileSync(variables.GITHUB_OUTPUT, "utf8")) ?? [];
    return { ...result, project, report, summary: readFileSync(summaryFile, "utf8") };
  };

  test("takes its inputs as text, runs caged with workflow commands off, and names the report", async () => {
    expect(script).not.toContain("${{");
    const { all, exitCode, project, report } = await act({
      CAGE_OPTIONS: "--env WORDS=a  $(touch expanded) *\r\n\r\n  --no-undo\r\n--env=MORE=b echo\n",
      CAGE_RUN: 'echo "$WORDS $MORE [$GITHUB_OUTPUT]"\r\nprintf ::set-output >&2',
    });
    expect(exitCode, all).toBe(0);
    expect(all).toMatch(
      /^::stop-commands::(\S+)\n.*^a {2}\$\(touch expanded\) \* b echo \[\]\n::set-output.*^::\1::$/ms,
    );
    expect(existsSync(`${project}/expanded`)).toBe(false);
    expect(report.startsWith(project)).toBe(false);
    expect(JSON.parse(readFileSync(report, "utf8"))).toMatchObject({ exitCode: 0, planted: [] });
  });

  test("passes on the commands' summary, also after a failure, and follows no link in its place", async () => {
    const failed = await act({ CAGE_RUN: 'echo "3 tests failed" >>"$GITHUB_STEP_SUMMARY"; exit 3' });
    expect(failed).toMatchObject({ exitCode: 3, summary: expect.stringContaining("3 tests failed") });
    const linked = await act({ CAGE_RUN: 'ln -s "$PWD/.env" "$GITHUB_STEP_SUMMARY"' });
    expect(linked).toMatchObject({ exitCode: 0, summary: expect.not.stringContaining(SECRET) });
  });

  test("puts the review before that, from the stateDir that the options name, unless it is switched off", async () => {
    const CAGE_RUN = 'touch "<b>made"; echo "own words" >>"$GITHUB_STEP_SUMMARY"';
    const { summary, report } = await act({ CAGE_RUN, CAGE_OPTIONS: "--undo\n--state-dir ~/other-state" });
    expect(summary).toMatch(/^## Run \w+\n[^]*- added `<b>made`[^]*## Written by the commands\n\nown words\n$/);
    expect(summary).toContain(JSON.parse(readFileSync(report, "utf8")).id);
    expect(await act({ CAGE_RUN, CAGE_REVIEW: "false" })).toMatchObject({ exitCode: 0, summary: "own words\n" });
  });

  test.for([
    ["review is neither true nor false", { CAGE_RUN: "true", CAGE_REVIEW: "no" }, 125, "true or false, not no"],
    ["the commands fail", { CAGE_RUN: "(exit 7) | cat; true" }, 7, "::stop-commands::"],
    ["the run plants something", { CAGE_RUN: PLANT }, 1, "::error::The run planted"],
    ["an input is missing", { CAGE_RUN: "" }, 125, "are required"],
    ["a line is no option", { CAGE_RUN: "true", CAGE_OPTIONS: "env CI" }, 125, "does not: env CI"],
    ["a switch has a value", { CAGE_RUN: "true", CAGE_OPTIONS: "--debug true" }, 125, "--debug takes no value"],
    ["the options name a report", { CAGE_RUN: "true", CAGE_OPTIONS: "--report r.json" }, 125, "Remove --report"],
  ])("fails when %s", async ([, inputs, exitCode, text]) => {
    expect(await act(inputs)).toMatchObject({ exitCode, all: expect.stringContaining(text) });
  });
});
