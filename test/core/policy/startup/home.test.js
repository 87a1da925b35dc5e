import { renameSync, symlinkSync } from "node:fs";
import { expect, test } from "vitest";
import { expectAccess, furnish, pathIn } from "../../../support/access.js";
import { cageIn } from "../../../support/cage.js";
import { makeHome, SYSTEM_PATH } from "../../../support/home.js";

const TOOLS = { profile: "tools", writeAllowlist: ["~/projects/app"] };

test.each([true, false])(
  "with protectStartup %s and no allowlist, nothing in the home is writable",
  async (protectStartup) => {
    const readOnly = ["~/.bashrc", "~/.config/a", "~/.local/bin/a", "~/bin/a", "~/notes/todo.txt", "README"];
    const caged = await cageIn(furnish(makeHome(), { files: readOnly }), { profile: "tools", protectStartup });
    await expectAccess(caged, {
      readOnly,
      reserved: ["~/.zshenv", "~/new", "~/.config/autostart/a", "~/scripts/a", "new"],
    });
    expect((await caged.sh('touch here ~/there "$TMPDIR/too"')).exitCode).toBe(0);
  },
);

test("an allowlist entry is writable and its neighbours are not, and it is checked again for every run", async () => {
  const caged = await cageIn(furnish(makeHome(), { files: ["~/projects/app2/file"] }), TOOLS);
  const readOnly = ["~/projects/app2/file", "~/notes/todo.txt"];
  await expectAccess(caged, { writable: ["README"], creatable: ["new/file"], readOnly, reserved: ["~/projects/new"] });
  renameSync(caged.project, `${caged.project}.moved`);
  symlinkSync(pathIn(caged, "~/notes"), caged.project);
  const refusal = { code: "WRITE_ALLOWLIST_INVALID", message: expect.stringContaining("symlink") };
  await expect(caged.sh("true")).rejects.toMatchObject(refusal);
});

test("dotfiles and start-up directories that are linked into the workspace are protected there", async () => {
  const symlinks = {
    "~/.vimrc": "dots/vimrc",
    "~/.config/nvim": "dots/nvim",
    "~/.local/bin/tool": "dots/tool",
    "~/scripts": "dots/scripts",
    "~/go/bin": "dots/go",
    "~/.inputrc": "dots/missing",
  };
  const readOnly = ["dots/vimrc", "dots/nvim/init.lua", "dots/tool", "dots/scripts/a", "dots/go/a"];
  const place = furnish(makeHome(), { files: [...readOnly, "dots/README"], symlinks, hardLinks: { rc: "~/.bashrc" } });
  await expectAccess(await cageIn(place), {
    readOnly: [...readOnly, "rc"],
    reserved: ["dots/missing", "dots/nvim/new.lua"],
    writable: ["dots/README"],
  });
});

test("a directory on PATH inside the workspace stays writable, and so does the workspace itself", async () => {
  const place = furnish(makeHome(), { files: ["node_modules/.bin/tool", "~/kit/tool"] });
  const env = { PATH: `${place.project}/node_modules/.bin:${place.project}:${place.home}/kit:${SYSTEM_PATH}` };
  await expectAccess(await cageIn(place, {}, { env }), {
    writable: ["node_modules/.bin/tool", "README"],
    readOnly: ["~/kit/tool"],
  });
});

test("what the shell's start-up files source is protected, however they spell it", async () => {
  const files = {
    "~/.bashrc": `source ~/projects/app/sh/tilde\n[ -f x ] && . "$HOME/projects/app/sh/home"\n# . ~/projects/app/sh/comment`,
    "~/.zshrc": 'APP="${HOME}/projects/app"\nfor f in $APP/sh/all/*.zsh; do source "$f"; done\n. $APP/sh/missing',
    "sh/tilde": ". ~/projects/app/sh/further; . ~/.bashrc",
    "~/.profile": "for f in ~/projects/*/sh/each; do . $f; done",
  };
  const readOnly = ["sh/tilde", "sh/home", "sh/further", "sh/each", "sh/all/a.zsh"];
  const place = furnish(furnish(makeHome(), { files: [...readOnly, "sh/comment"] }), { files });
  await expectAccess(await cageIn(place), {
    readOnly,
    reserved: ["sh/missing", "sh/all/b.zsh"],
    writable: ["sh/comment"],
  });
});

test("what the user's systemd units run is protected", async () => {
  const files = {
    "~/.config/systemd/user/a.service": "[Service]\nExecStart=/bin/sh %h/projects/app/jobs/start.sh --now\n",
    "~/.config/systemd/user/a.service.d/more.conf": "[Service]\nExecStartPre=-%h/projects/app/jobs/before\n",
    "jobs/b.service": "[Service]\nWorkingDirectory=%h/projects/app\nExecStart=/usr/bin/node server.js\n",
  };
  const readOnly = ["jobs/start.sh", "jobs/before", "server.js"];
  const place = furnish(makeHome(), { files: [...readOnly, "jobs/other"] });
  furnish(place, { files, symlinks: { "~/.config/systemd/user/b.service": "jobs/b.service" } });
  await expectAccess(await cageIn(place), { readOnly: [...readOnly, "jobs/b.service"], writable: ["jobs/other"] });
});

test("protectStartup: false opens start-up files inside writable trees only, and no secret or protect entry", async () => {
  const place = furnish(makeHome(), {
    files: [".envrc", "dots/vimrc", "Makefile", ".aws/config"],
    symlinks: { "~/.vimrc": "dots/vimrc" },
  });
  const config = { ...TOOLS, protectStartup: false, protect: [pathIn(place, "Makefile")] };
  await expectAccess(await cageIn(place, config), {
    writable: [".envrc", "dots/vimrc", ".git/config"],
    creatable: [".git/hooks/pre-commit", "AGENTS.md"],
    readOnly: ["~/.bashrc", "Makefile"],
    closed: [".env", ".aws/config", "~/.netrc"],
  });
});
