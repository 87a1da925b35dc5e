import { chmodSync, existsSync, mkdirSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { expect, test, vi } from "vitest";
import { cageIn } from "../../support/cage.js";
import { makeHome, SECRET, writeFiles } from "../../support/home.js";

const TOOL = { read: ["~/.config/tool"] };

function homeWith(files = { ".config/tool/theme": "blue\n" }) {
  const place = makeHome();
  writeFiles(place.home, files);
  return place;
}

async function run(place, script, config = {}, env = {}) {
  const { stdout, warnings } = await (await cageIn(place, config, { env })).sh(script);
  return { out: String(stdout).trim(), codes: warnings.map(({ code }) => code) };
}

test("what may be read is at the same place in HOME, read-only and without its secrets, until the grant goes", async () => {
  const place = homeWith({ ".config/tool/theme": "blue\n", ".config/tool/.env": `KEY=${SECRET}\n` });
  const script = "cat ~/.config/tool/theme ~/.config/tool/.env ~/notes/todo.txt; echo red > ~/.config/tool/theme";
  expect(await run(place, script, TOOL)).toEqual({ out: "blue", codes: [] });
  expect(readFileSync(`${place.home}/.config/tool/theme`, "utf8")).toBe("blue\n");
  expect((await run(place, "mkdir ~/.config/tool && echo made")).out).toBe("made");
});

test("the workspace and a writable directory are there too, and writes reach them", async () => {
  const place = homeWith({ "data/tool/old": "" });
  await run(place, "touch ~/data/tool/new ~/projects/app/new ~/data/other", { writeAllowlist: ["~/data/tool"] });
  expect(readdirSync(`${place.home}/data`, { recursive: true }).sort()).toEqual(["tool", "tool/new", "tool/old"]);
  expect(existsSync(`${place.project}/new`)).toBe(true);
});

test("a directory is found under the name that the user gave, and where a variable has moved it from", async () => {
  const place = homeWith({ "dotfiles/tool/theme": "blue\n", "settings/other/theme": "green\n" });
  symlinkSync("dotfiles/tool", `${place.home}/.tool`);
  const config = { read: ["~/.tool", "~/settings/other"] };
  const env = { XDG_CONFIG_HOME: `${place.home}/settings` };
  expect((await run(place, "cat ~/.tool/theme ~/.config/other/theme", config, env)).out).toBe("blue\ngreen");
});

test("the run's own data at that place stays, and what hides a file of the user's is kept aside", async () => {
  const place = homeWith();
  await run(place, "mkdir -p ~/.config/tool; cd ~/.config/tool; echo mine > notes; echo grey > theme");
  expect(await run(place, "cat ~/.config/tool/{theme,notes} ~/.runcage-replaced/*", TOOL)).toEqual({
    out: "blue\nmine\ngrey",
    codes: ["HOME_FILES_REPLACED"],
  });
  expect(await run(place, "rm ~/.config/tool/theme; echo again > ~/.config/tool/theme", TOOL)).toMatchObject({
    codes: [],
  });
  expect((await run(place, "cat ~/.config/tool/{theme,notes}")).out).toBe("again\nmine");
});

test("a run can still install beside the user's programs, and keep settings beside theirs", async () => {
  const place = homeWith({ ".local/bin/theirs": "#!/bin/sh\necho theirs\n", ".config/tool/theme": "blue\n" });
  chmodSync(`${place.home}/.local/bin/theirs`, 0o755);
  const env = { PATH: `${place.home}/.local/bin:${place.env.PATH}` };
  const script = "~/.local/bin/theirs; touch ~/.local/bin/own && mkdir ~/.config/own && cat ~/.config/tool/theme";
  expect((await run(place, script, { read: ["~/.config"] }, env)).out).toBe("theirs\nblue");
});

test("a link stays for a run that is still going", async () => {
  const place = homeWith();
  const first = run(place, "touch src/ready; until [ -e src/go ]; do sleep 0.05; done; cat ~/.config/tool/theme", TOOL);
  await vi.waitUntil(() => existsSync(`${place.project}/src/ready`), { timeout: 60_000 });
  expect((await run(place, "cat ~/.config/tool/theme")).out).toBe("");
  writeFileSync(`${place.project}/src/go`, "");
  expect((await first).out).toBe("blue");
  expect((await run(place, "ls ~/.config | grep -c tool")).out).toBe("0");
});

test("what a run leaves in its HOME leads no write or removal out of it", async () => {
  const place = homeWith();
  mkdirSync(`${place.home}/elsewhere`);
  const forged = ["../../../../../notes/todo.txt", "notes/todo.txt"].map((path) => ({ path, text: "buy milk\n" }));
  await run(
    place,
    `rm -rf ~/.config; ln -s ${place.home}/elsewhere ~/.config; ln -s ${place.home}/notes ~/notes
     echo '${JSON.stringify(forged)}' > ~/.runcage-placed; chmod 0 ~`,
  );
  expect((await run(place, "cat ~/.config/tool/theme", TOOL)).out).toBe("blue");
  expect(readdirSync(`${place.home}/elsewhere`)).toEqual([]);
  expect(readdirSync(`${place.home}/notes`)).toEqual(["todo.txt"]);
});

test("the hint for a tool's file names the tool's directory", async () => {
  const place = homeWith({ ".config/tool/themes/dark": "", ".tool/a/b": "", ".config/single": "" });
  const files = [".config/tool/themes/dark", ".tool/a/b", ".config/single", "notes/todo.txt"];
  const { denials } = await (await cageIn(place)).sh(`cd ${place.home}; cat ${files.join(" ")}`);
  const offered = denials.filter(({ rule }) => rule === "not-readable").map(({ remedy }) => remedy.flags.at(-1));
  const expected = [".config/tool", ".tool", ".config/single", "notes/todo.txt"];
  expect(offered).toEqual(expect.arrayContaining(expected.map((path) => `${place.home}/${path}`)));
});

test("an authority and the terminal's description need no flag, and a key beside them stays closed", async () => {
  const place = homeWith({
    "certs/firm.crt": "authority\n",
    "certs/firm.key": SECRET,
    ".terminfo/x/xterm-own": "entry\n",
  });
  const env = { SSL_CERT_FILE: `${place.home}/certs/firm.crt` };
  const script = "cat $SSL_CERT_FILE ~/.terminfo/x/xterm-own ${SSL_CERT_FILE%crt}key";
  expect((await run(place, script, {}, env)).out).toBe("authority\nentry");
});

test("what a setting names is readable: an authority, a directory of wheels, a moved file and an included one", async () => {
  const place = homeWith({
    ".npmrc": "cafile=${HOME}/certs/firm.crt\nother=~/notes",
    "certs/firm.crt": "authority\n",
    "wheels/a.whl": "wheel\n",
    "pip.ini": `[global]\nfind-links = ~/wheels\npassword = ${SECRET}`,
    ".cargo/config.toml": 'include = ["more.toml", { path = "none.toml", optional = true }]',
    ".cargo/more.toml": "[net]\noffline = true",
  });
  const script = `cat $(sed -n s/cafile=//p ~/.npmrc) ~/wheels/* ~/notes/* ~/.cargo/config.toml; grep -c = $PIP_CONFIG_FILE`;
  expect(await run(place, script, {}, { PIP_CONFIG_FILE: `${place.home}/pip.ini` })).toEqual({
    out: "authority\nwheel\n[net]\noffline = true\n1",
    codes: [],
  });
});

test("an empty directory gives way to a writable one without a warning, and one with a file is kept aside", async () => {
  const place = homeWith({ "data/empty/old": "", "data/used/old": "" });
  const allowing = (name) => ({ writeAllowlist: [`~/data/${name}`] });
  await run(place, "mkdir -p ~/data/empty ~/data/used; echo mine > ~/data/used/notes");
  expect(await run(place, "ls ~/data/empty/", allowing("empty"))).toEqual({ out: "old", codes: [] });
  expect(await run(place, "cat ~/.runcage-replaced/*/notes", allowing("used"))).toEqual({
    out: "mine",
    codes: ["HOME_FILES_REPLACED"],
  });
});
