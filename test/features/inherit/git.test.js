import { symlinkSync } from "node:fs";
import { expect, test } from "vitest";
import { cageIn } from "../../support/cage.js";
import { makeHome, SECRET, writeFiles } from "../../support/home.js";

const IDENTITY = "[user]\nname = Dev\nemail = dev@example.invalid\n";

/** A home whose git config has `text` besides the identity. */
function homeWith(text, files = {}) {
  const place = makeHome();
  writeFiles(place.home, { ".gitconfig": IDENTITY + text, ...files });
  return place;
}

async function run(place, script, config = {}, options = {}) {
  const { sh } = await cageIn(place, config, options);
  const result = await sh(script);
  const told = result.warnings.filter(({ code }) => code === "NOT_INHERITED").map(({ message }) => message);
  return { out: String(result.stdout).trim(), err: String(result.stderr), told: told.join("\n") };
}

test("filters, aliases, hooks, attributes, ignore files and templates work as they do outside", async () => {
  const place = homeWith(
    `[filter "upper"]\nclean = ~/scripts/upper\n[alias]\nsave = commit -qm\n[core]\nhooksPath = ~/hooks\n` +
      `[init]\ntemplateDir = ~/template\n`,
    {
      "scripts/upper": "#!/bin/sh\ntr a-z A-Z\n",
      "dotfiles/pre-commit": "#!/bin/sh\necho hooked > hook.log\n",
      "hooks/": "",
      "template/description": "from the template\n",
      ".config/git/attributes": "*.txt filter=upper\n",
      ".config/git/ignore": "*.log\n",
    },
  );
  symlinkSync("../dotfiles/pre-commit", `${place.home}/hooks/pre-commit`);
  const { out, err, told } = await run(
    place,
    `echo abc > a.txt; git add -A; git save filtered; cat hook.log; git status --porcelain
     git init -q $TMPDIR/new; cat $TMPDIR/new/.git/description; cat ${place.home}/notes/todo.txt 2>/dev/null`,
  );
  expect({ out, err, told }).toEqual({ out: "hooked\nfrom the template", err: "", told: "" });
  expect(place.git("show", "HEAD:a.txt")).toBe("ABC");
});

test("git itself decides every form of includeIf, in nested repositories and after a switch", async () => {
  const forms = {
    home: "gitdir:~/projects/app/one/",
    relative: "gitdir:./projects/app/two/",
    anycase: "gitdir/i:THREE/",
    branch: "onbranch:release/**",
    remote: "hasconfig:remote.*.url:https://forge.invalid/firm/**",
  };
  const includes = Object.entries(forms).map(([name, form]) => `[includeIf "${form}"]\npath = conf/${name}\n`);
  const files = Object.fromEntries(Object.keys(forms).map((name) => [`conf/${name}`, `[user]\r\nname = ${name}`]));
  const place = homeWith(includes.join(""), files);
  for (const name of ["one", "two", "three", "four"]) place.git("init", "-q", name);
  place.git("-C", "four", "remote", "add", "origin", "https://forge.invalid/firm/app.git");
  const { out } = await run(
    place,
    `for at in . one two three four; do git -C $at config user.name; done; git switch -qc release/1; git config user.name`,
  );
  expect(out.split("\n")).toEqual(["Dev", "home", "relative", "anycase", "remote", "branch"]);
});

test("no credential is carried, and the user hears of what git will miss", async () => {
  const place = homeWith(
    `[credential]\nhelper = !echo password=${SECRET}
[http]\nextraHeader = X-Auth: ${SECRET}\nproxy = http://me:${SECRET}@proxy.invalid
[forge]\nlogin = ${SECRET}\n[merge]\napiToken = ${SECRET}\nconflictStyle = diff3
[url "https://${SECRET}@forge.invalid/"]\ninsteadOf = work:
[url "https://other.invalid/"]\ninsteadOf = https://me:${SECRET}@old.invalid/
[includeIf "hasconfig:remote.*.url:https://me:${SECRET}@forge.invalid/**"]\npath = work
[alias]\npr = "!curl -H 'Authorization: ${SECRET}'"\nup = !curl -u me:${SECRET}\nci = !curl -H $CI_TOKEN\n`,
    { work: "[user]\nname = Work\n" },
  );
  const { out, told } = await run(place, `cat $(dirname $GIT_CONFIG_SYSTEM)/git*; git ls-remote --get-url work:app`);
  expect(out + told).not.toContain(SECRET);
  expect(out).toMatch(/conflictstyle = diff3.*ci = !curl.*https:\/\/forge\.invalid\/app$/s);
  expect(told).toMatch(/alias\.pr in \S+ may hold a credential/);
});

test("a config that a run could have written applies, and opens nothing", async () => {
  const place = homeWith("[include]\npath = linked\n", { "conf/more": "[private]\nnote = buy milk\n" });
  writeFiles(place.project, {
    shared:
      "[user]\nname = Shared\n[alias]\nst = status\n[include]\npath = ~/conf/more\n[tool]\nfile = ~/notes/todo.txt\n",
  });
  symlinkSync(`${place.project}/shared`, `${place.home}/linked`);
  const { out, told } = await run(
    place,
    `git config user.name; git config alias.st; git config private.note; cat ${place.home}/notes/todo.txt`,
  );
  expect(out).toBe("Shared\nstatus");
  expect(told).toMatch(/conf\/more is named by a file or a link that a run could have written/);
});

test("a closed file is not copied in by an include or as an ignore file", async () => {
  const place = homeWith(
    `[include]\npath = .ssh/git\n[includeIf "onbranch:**"]\npath = open\n[core]\nexcludesFile = ~/.netrc\n`,
    {
      ".ssh/git": `[user]\nname = ${SECRET}\n`,
      open: "[alias]\nst = status\n[core]\nexcludesFile = ~/other/.env\n",
      "other/.env": SECRET,
    },
  );
  const { out, told } = await run(place, `cat $(dirname $GIT_CONFIG_SYSTEM)/git*; cat ${place.home}/other/.env`);
  expect(out).not.toContain(SECRET);
  expect(out).toContain("st = status");
  expect(told).toMatch(/\.ssh\/git is closed.*core\.excludesfile in \S+ names a closed path/);
});

test("a hooks path does not open the home root", async () => {
  const place = homeWith("[core]\nhooksPath = ~\n");
  const { out, told } = await run(place, `cat ${place.home}/notes/todo.txt; echo ran`);
  expect(out).toBe("ran");
  expect(told).toContain("too wide to open");
});

test("what is set inside, with --global or in the repository, outranks what is carried", async () => {
  const place = homeWith("[merge]\nff = only\n[diff]\nalgorithm = patience\n");
  place.git("config", "merge.ff", "false");
  await run(place, "git config --global diff.algorithm minimal");
  expect((await run(place, "git config merge.ff; git config diff.algorithm")).out).toBe("false\nminimal");
  expect(place.git("config", "diff.algorithm")).toBe("patience");
});

test.each([{ inherit: [] }, { profile: "tools" }])("with %j git gets the identity and no more", async (config) => {
  const place = homeWith("[alias]\nst = status\n");
  expect(await run(place, "git config user.email; git config alias.st", config)).toMatchObject({
    out: "dev@example.invalid",
    told: "",
  });
});

test("a git route wins over the user's own rewrites, which still hold for its neighbours", async () => {
  const place = homeWith(`[url "git@forge.invalid:"]\ninsteadOf = https://forge.invalid/firm/app.git
pushInsteadOf = https://forge.invalid/\n[url "https://forge.invalid/firm/"]\ninsteadOf = work:\n`);
  const urls = ["https://forge.invalid/firm/app.git", "work:app", "work:app-two"];
  for (const [at, url] of urls.entries()) place.git("remote", "add", `r${at}`, url);
  const { out } = await run(
    place,
    "for r in r0 r1; do git remote get-url $r; git remote get-url --push $r; done; git remote get-url r2",
    { git: { url: urls[0], tokenEnv: "FORGE_TOKEN" } },
    { env: { FORGE_TOKEN: SECRET } },
  );
  const bare = "https://forge.invalid/firm/app";
  expect(out.split("\n")).toEqual([urls[0], urls[0], bare, bare, "https://forge.invalid/firm/app-two"]);
});

test("any key comes along, with the file that it names but no directory", async () => {
  const place = homeWith("[secrets]\npatterns = FIRM-KEY\n[tool]\nrules = ~/conf/rules\nroot = ~/notes\n", {
    "conf/rules": "strict\n",
  });
  const script = "git config secrets.patterns; cat $(git config tool.rules) $(git config tool.root)/todo.txt";
  expect(await run(place, script)).toMatchObject({ out: "FIRM-KEY\nstrict", told: "" });
});

test("an optional path counts only if it exists, and git's variables pass", async () => {
  const place = homeWith('[commit]\ntemplate = ~/one\ntemplate = ":(optional)~/none"\n', { one: "first\n" });
  const env = { GIT_LFS_SKIP_SMUDGE: "1", GIT_FORGE_TOKEN: SECRET, GIT_INDEX_FILE: "other" };
  const script = "cat $(git config commit.template); echo $GIT_LFS_SKIP_SMUDGE $GIT_FORGE_TOKEN $GIT_INDEX_FILE";
  expect((await run(place, script, {}, { env })).out).toBe("first\n1");
});

const COMMIT =
  "echo 'a.ini filter=strip' > .gitattributes; echo password=hunter2 > a.ini; git add -A && git commit -qm ini";

test.each([
  ["a pattern", `"sed 's/^password=.*/password=/'"`],
  ["a script in the home", "sed -f ~/strip.sed"],
])("a filter with %s strips, and checks out", async (_, command) => {
  const place = homeWith(`[filter "strip"]\nclean = ${command}\n`, { "dotfiles/strip.sed": "s/=.*/=/\n" });
  symlinkSync("dotfiles/strip.sed", `${place.home}/strip.sed`);
  const script = `${COMMIT}; rm a.ini; git checkout -q a.ini; cat a.ini`;
  expect(await run(place, script)).toEqual({ out: "password=", err: "", told: "" });
});

test.each([
  ["holds a credential", `[filter "strip"]\nclean = strip --token ${SECRET}\n`, /filter\.strip\.clean in \S+ may hold/],
  ["cannot run", '[filter "strip"]\nclean = ~/.ssh/strip\nrequired = false\n', /filter 'strip' failed/],
  ["is in a closed file", "[include]\npath = .ssh/git\n", /runcage: .*\.ssh\/git is closed/],
  ["is a closed directory of hooks", "[core]\nhooksPath = ~/.ssh\n", /runcage: .*names a closed path/],
])("a guard that %s refuses the commit, and says why", async (_, config, cause) => {
  const place = homeWith(config, { ".ssh/strip": "#!/bin/sh\n", ".ssh/git": '[filter "strip"]\nclean = true\n' });
  const { out, err } = await run(place, `${COMMIT} || echo refused`);
  expect(out).toBe("refused");
  expect(err).toMatch(cause);
  expect(err).not.toContain(SECRET);
});

test.each([
  ["filter.strip.clean", "~/scripts/pre-commit"],
  ["core.hooksPath", "~/scripts"],
])("a repository's own %s that is out of reach refuses the commit, until it may be read", async (key, value) => {
  const place = homeWith("", { "scripts/pre-commit": "#!/bin/sh\n" });
  place.git("config", key, value);
  expect((await run(place, `${COMMIT} || echo refused`)).out).toBe("refused");
  expect((await run(place, `${COMMIT} && echo done`, { read: ["~/scripts"] })).out).toBe("done");
});
