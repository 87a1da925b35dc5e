import { existsSync } from "node:fs";
import { expect, test } from "vitest";
import { expectAccess, furnish, pathIn } from "../../support/access.js";
import { cageIn } from "../../support/cage.js";
import { makeHome, SYSTEM_PATH } from "../../support/home.js";

// Each made-up tool finds its files the way that the real one does.
const script = (body) => `#!/bin/sh\n${body}\n`;
const NODE = "~/.nvm/versions/node/v20.0.0";
const FILES = {
  [`${NODE}/lib/node_modules/npm/bin/cli`]: script('cat "$(dirname "$(readlink -f "$0")")/../version"'),
  [`${NODE}/lib/node_modules/npm/version`]: "nvm\n",
  "~/.cargo/bin/rustup": script('exec "${RUSTUP_HOME:-$HOME/.rustup}/toolchains/stable/bin/${0##*/}"'),
  "~/.rustup/toolchains/stable/bin/fake-cargo": script(
    'mkdir -p "${CARGO_HOME:-$HOME/.cargo}/registry" && echo rustup',
  ),
  "~/.pyenv/shims/fake-python": script(
    'root=${PYENV_ROOT:-$HOME/.pyenv}; exec "$root/versions/$(cat "$root/version")/python"',
  ),
  "~/.pyenv/version": "3.12",
  "~/.pyenv/versions/3.12/python": script("echo pyenv"),
  "~/.local/share/mise/shims/fake-go": script(
    'exec "$MISE_DATA_DIR/installs/$(cat "$MISE_CONFIG_DIR/config.toml")/go"',
  ),
  "~/.config/mise/config.toml": "1.22",
  "~/.local/share/mise/installs/1.22/go": script("echo mise"),
  "~/.local/share/pipx/venvs/lint/bin/lint": script('cat "$(dirname "$(readlink -f "$0")")/../lib/name"'),
  "~/.local/share/pipx/venvs/lint/lib/name": "pipx\n",
  "~/.local/share/diary/today": "",
  "~/.cargo/credentials.toml": "",
};
const SYMLINKS = {
  [`${NODE}/bin/fake-npm`]: `${NODE}/lib/node_modules/npm/bin/cli`,
  "~/.cargo/bin/fake-cargo": "~/.cargo/bin/rustup",
  "~/.local/bin/fake-lint": "~/.local/share/pipx/venvs/lint/bin/lint",
};
const ON_PATH = [`${NODE}/bin`, "~/.cargo/bin", "~/.pyenv/shims", "~/.local/share/mise/shims", "~/.local/bin"];

test("nvm, rustup, pyenv, mise and links in ~/.local/bin work under a private HOME, and open nothing else", async () => {
  const place = furnish(makeHome(), { files: FILES, symlinks: SYMLINKS });
  const env = { PATH: [...ON_PATH.map((name) => pathIn(place, name)), SYSTEM_PATH].join(":") };
  const caged = await cageIn(place, {}, { env });
  const result = await caged.sh("fake-npm; fake-cargo; fake-python; fake-go; fake-lint");
  expect(result).toMatchObject({ stdout: "nvm\nrustup\npyenv\nmise\npipx\n", stderr: "" });
  await expectAccess(caged, {
    closed: ["~/.local/share/diary/today", "~/.cargo/credentials.toml", "~/notes/todo.txt", "~/.bashrc"],
    readOnly: ["~/.cargo/bin/rustup", "~/.pyenv/version"],
  });
});

test("the home root, or a directory above it, is no toolchain even when it is on PATH", async () => {
  const place = furnish(makeHome(), { files: ["~/bin/tool", "~/lib/private"] });
  const env = { PATH: `${place.home}:${place.root}:${place.home}/bin:${SYSTEM_PATH}`, JAVA_HOME: place.home };
  await expectAccess(await cageIn(place, {}, { env }), {
    closed: ["~/notes/todo.txt", "~/lib/private"],
    readOnly: ["~/bin/tool"],
  });
});

test("a command off PATH brings its installation and its interpreter, in text too, and no more", async () => {
  const place = makeHome();
  const body =
    'read -r line < "${0%/*}/../share/word"; echo "$line"; for path; do true < "$path" && echo "$path"; done';
  const files = {
    "~/kit/bin/tool": `#!${place.home}/shell/bin/sh\n${body}\n`,
    "~/kit/share/word": "works\n",
    "~/kit/x": "",
  };
  furnish(place, { files, symlinks: { "~/shell/bin/sh": "/bin/sh" } });
  for (const profile of ["project", "text"]) {
    const { cage } = await cageIn(place, { profile });
    const others = ["~/kit/x", "~/notes/todo.txt", ...(profile === "text" ? ["README", "/usr/bin/env"] : [])];
    const { stdout } = await cage.run(["~/kit/bin/tool", ...others].map((name) => pathIn(place, name)));
    expect(stdout).toBe("works\n");
  }
});

test("in text, a program of the system's does not make /usr its installation", async () => {
  const { cage } = await cageIn(makeHome(), { profile: "text" });
  const list = 'for path; do true < "$path" && echo "$path"; done';
  const { stdout } = await cage.run(["sh", "-c", list, "sh", "/usr/lib", "/usr/share", "/usr/include", "/usr/libexec"]);
  expect(stdout).toBe("/usr/lib\n");
});

test.skipIf(!existsSync("/usr/share/perl"))("in text, a program of the system's finds its own modules", async () => {
  const { cage } = await cageIn(makeHome(), { profile: "text" });
  const result = await cage.run(["/usr/bin/perl", "-MText::Abbrev", "-e", "print 'works'"]);
  expect(result).toMatchObject({ stdout: "works", stderr: "" });
});

test("HOME is kept for each workspace in project and fresh in tools, and TMPDIR is always fresh", async () => {
  const place = furnish(makeHome(), { files: ["~/projects/other/"] });
  const visit = async ({ sh }) =>
    (await sh('ls -A ~ | grep -x kept; ls -A "$TMPDIR"; touch ~/kept "$TMPDIR/gone" && echo made')).stdout;
  const [project, tools] = [await cageIn(place), await cageIn(place, { profile: "tools" })];
  const other = await cageIn(place, {}, { cwd: pathIn(place, "~/projects/other") });
  const seen = [];
  for (const caged of [project, project, other, tools, tools]) seen.push(await visit(caged));
  expect(seen).toEqual(["made\n", "kept\nmade\n", "made\n", "made\n", "made\n"]);
});

test("git gets the identity that applies to the workspace, and none of the user's other settings", async () => {
  const files = {
    "~/.gitconfig": `[user]\nname = "Dev \\"D\\" Eloper"\nemail = home@example.invalid\n[credential]\nhelper = store
      [includeIf "gitdir:~/projects/"]\npath = .work\n[includeIf "gitdir:~/play/"]\npath = .play\n`,
    "~/.work": "[user]\nemail = work@example.invalid\n",
    "~/.play": "[user]\nemail = play@example.invalid\n",
  };
  const place = furnish(makeHome(), { files });
  const ask = "git config user.name; git config user.email; git config credential.helper";
  const caged = await cageIn(place);
  expect((await caged.sh(ask)).stdout).toBe('Dev "D" Eloper\nwork@example.invalid\n');
  place.git("config", "user.email", "local@example.invalid");
  expect((await caged.sh(ask)).stdout).toContain("local@example.invalid");
});
