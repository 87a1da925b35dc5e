import { expect, test } from "vitest";
import { printable } from "../../src/core/base/printable.ts";
import { COMMANDS } from "../../src/cli/commands.ts";
import { likelyCauses } from "../../src/cli/shared/causes.ts";
import { parseFlags } from "../../src/cli/shared/flags.ts";
import { formatJson } from "../../src/cli/shared/output.ts";
import { cliHome } from "./support.js";

const HOSTILE = "a\x1b]0;x\x07\r\n\x9b\u202e\udcff\u00e9\u{1f600}";

test("text from a run cannot carry escapes, in a line or in JSON", () => {
  expect(printable(HOSTILE)).toBe("a\\x1b]0;x\\x07\\x0d\\x0a\\u009b\\u202e\\xff\u00e9\u{1f600}");
  expect(formatJson([HOSTILE])).not.toMatch(/[\x1b\x07\r\x9b\u202e]/);
  expect(JSON.parse(formatJson([HOSTILE]))).toEqual([HOSTILE]);
});

test("output is coloured on a terminal, and plain in a pipe or under NO_COLOR", async () => {
  const { shell } = cliHome();
  const onTerminal = (prefix) => shell(`script -qec '${prefix} "$CLI" explain .env' /dev/null`);
  expect((await onTerminal("")).stdout).toContain("\x1b[31mno");
  for (const { stdout } of [await onTerminal("NO_COLOR=1"), await shell('"$CLI" explain .env')]) {
    expect(stdout).toMatch(/^READ {2}WRITE {2}RULE +PATH\r?\nno {4}no {5}secret-name/);
  }
});

test("each command's help has an example that its own parser takes", async () => {
  const { runcage } = cliHome();
  for (const [name, command] of COMMANDS) {
    expect(await runcage(name, "--help")).toMatchObject({
      status: 0,
      stdout: expect.stringContaining(command.example),
    });
    const args = command.example.split(`runcage ${name}`)[1].split(" >")[0].split(" ").slice(1);
    expect(parseFlags(args, command).operands.length).toBeGreaterThanOrEqual(command.operands[0]);
  }
});

test("a misspelt command is named, and --version prints one", async () => {
  const { runcage } = cliHome();
  expect(await runcage("chekc")).toMatchObject({ status: 125, stderr: expect.stringContaining("Did you mean check?") });
  expect((await runcage("--version")).stdout).toMatch(/^\d+\.\d+\.\d+\n$/);
});

test("a failure under --json is JSON too", async () => {
  const result = await cliHome().runcage("plan", "--json", "--profile", "nope");
  expect([result.status, result.json()]).toMatchObject([1, { ok: false, code: "CONFIG_INVALID" }]);
});

test("a reader that leaves early is no error", async () => {
  const result = await cliHome().shell('set -o pipefail; "$CLI" plan --json | true');
  expect(result).toMatchObject({ status: 0, stderr: "" });
});

test("no rule crowds out the others, and a harmless denial is not shown", () => {
  const denial = (rule, target) => ({ operation: "read", target, rule, count: 1, remedy: { text: rule, flags: [] } });
  const causes = likelyCauses([
    ...["a", "b", "c"].map((host) => denial("host-not-allowed", host)),
    denial("not-readable", "/srv/x"),
    { ...denial("unix-socket", "/var/run/nscd/socket"), harmless: true },
  ]);
  expect(causes.map(({ target }) => target)).toEqual(["a", "/srv/x", "b", "c"]);
});
