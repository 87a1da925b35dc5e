import { spawnSync } from "node:child_process";
import { chmodSync, existsSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { writeFiles } from "../support/home.js";
import { cliHome } from "./support.js";

const LOAD = {
  bash: 'eval "$("$CLI" shell bash)"',
  zsh: 'eval "$("$CLI" shell zsh)"',
  fish: "$CLI shell fish | source",
};

const has = (shell) => spawnSync(shell, ["--version"]).status === 0;

/** A home with a made-up `claude`, which prints its arguments and tries to write inside and outside the project. */
function withAgent(variables) {
  const place = cliHome(variables);
  writeFiles(place.root, {
    "bin/claude": `#!/bin/sh\nprintf '[%s]' "$@"\ntouch src/made ${place.home}/notes/new\nexit 0\n`,
  });
  chmodSync(join(place.root, "bin/claude"), 0o755);
  place.env.PATH = `${place.root}/bin:${place.env.PATH}`;
  return { ...place, wroteOutside: () => existsSync(join(place.home, "notes/new")) };
}

test.for(Object.keys(LOAD))(
  "in %s, an agent's name runs it caged, with its arguments as typed",
  async (name, { skip }) => {
    skip(!has(name), `${name} is not installed`);
    const { launch, project, wroteOutside } = withAgent();
    const { stdout } = await launch(name, ["-c", `${LOAD[name]}; claude --resume 'a b' '*'`]);
    expect(stdout).toContain("[--resume][a b][*]");
    expect([existsSync(join(project, "src/made")), wroteOutside()]).toEqual([true, false]);
    await launch(name, ["-c", `${LOAD[name]}; command claude`]);
    expect(wroteOutside()).toBe(true);
  },
);

test("an alias that adds flags stays, and one that would pass the cage by is dropped", async () => {
  const { shell, root, wroteOutside } = withAgent();
  const withAlias = (text) => shell(`shopt -s expand_aliases\nalias claude='${text}'\n${LOAD.bash}\nclaude typed`);
  expect((await withAlias("claude --added")).stdout).toContain("[--added][typed]");
  expect((await withAlias(`${root}/bin/claude`)).stderr).toContain("your alias claude would run uncaged");
  expect(wroteOutside()).toBe(false);
});

test("commands, flags, values and ids complete", async () => {
  const { runcage, shell } = cliHome();
  const inBash = async (...words) => {
    const line = `COMP_WORDS=(runcage ${words.map((word) => `'${word}'`).join(" ")}); COMP_CWORD=${words.length}`;
    return (await shell(`${LOAD.bash}; ${line}; _runcage_complete; echo -n "\${COMPREPLY[*]}"`)).stdout;
  };
  const { id } = (await runcage("run", "--json", "--", "true")).json();
  const checkout = (await runcage("checkout", "create", "--repo", ".", "--json")).json();
  expect(await inBash("ch")).toBe("checkout check");
  expect(await inBash("run", "--allow")).toBe("--allow-host --allow-socket");
  expect(await inBash("run", "--agent", "c")).toBe("codex claude");
  expect(await inBash("run", "ls", "--")).toBe("");
  expect(await inBash("undo", "")).toBe(id);
  expect(await inBash("stop", "")).toBe("");
  expect(await inBash("checkout", "diff", "")).toBe(checkout.id);
});

test.runIf(has("fish"))("fish completes a run's id", async () => {
  const { runcage, launch } = cliHome();
  const { id } = (await runcage("run", "--json", "--", "true")).json();
  expect((await launch("fish", ["-c", `${LOAD.fish}; complete -C 'runcage diff '`])).stdout.trim()).toBe(id);
});

test("an agent's run opens with its login, hosts and hidden files, and one without its preset is told of that", async () => {
  const { runcage } = withAgent({ ANTHROPIC_API_KEY: "made-up-key-0123456789" });
  const { stderr } = await runcage("run", "--agent", "claude", "--allow-host", "127.0.0.1:5432", "--", "claude");
  expect(stderr).toMatch(
    /^runcage: claude runs caged, with your API key, and can reach api\.anthropic\.com, 127\.0\.0\.1:5432\.\n.*cannot see.*\.env/m,
  );
  expect((await runcage("run", "--agent", "claude", "--", "true")).stderr).not.toContain("runs caged");
  expect((await runcage("run", "--", "claude")).stderr).toContain("runcage run --agent claude -- claude");
});

test("gh is told of --gh, unless it has that or a token", async () => {
  const { runcage } = cliHome();
  const said = async (...flags) => (await runcage("run", ...flags, "--", "gh", "--version")).stderr;
  expect(await said()).toContain("--git URL --gh");
  expect(await said("--git", "https://forge.invalid/firm/app.git", "--gh")).not.toContain("--git URL --gh");
  expect(await said("--env", "GH_TOKEN=made-up")).not.toContain("--git URL --gh");
});
