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

test("a config that a run could have written gives the identity and opens nothing", async () => {
  const place = homeWith("[include]\npath = linked\n", { "conf/more": "[core]\nhooksPath = ~/notes\n" });
  writeFiles(place.project, { shared: "[user]\nname = Shared\n[alias]\nst = status\n[include]\npath = ~/conf/more\n" });
  symlinkSync(`${place.project}/shared`, `${place.home}/linked`);
  const { out, told } = await run(place, `git config user.name; git config alias.st; cat ${place.home}/notes/todo.txt`);
  expect(out).toBe("Shared");
  expect(told).toMatch(/alias\.st in \S+ is in a file that a run could have written/);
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
