const HOME = "src/policy/startup/home.ts";
const TREES = "src/policy/startup/trees.ts";
const GIT = "src/policy/git/repositories.ts";
const SCHEDULED = "src/policy/startup/scheduled.ts";
const home = (title) => ["test/enforcement/startup-home.test.js", title];
const trees = (title) => ["test/enforcement/startup-trees.test.js", title];
const crontab = (title) => ["test/policy/crontab.test.js", title];
const LINKED = home("dotfiles and start-up directories that are linked into the workspace are protected there");
const SOURCED = home("what the shell's start-up files source is protected, however they spell it");
const HOOKS = trees("git's hooks and settings are protected, also in submodules, worktrees and nested repositories");
const OBEYED = trees("files that editors, direnv and agents obey are protected, and in tools their instructions too");

export default [
  {
    guarantee:
      "The home's dotfiles, its start-up directories and its directories on PATH cannot be written, nor what they link to.",
    mechanism: "The home root gets no rule for writing, and these paths are protected holes in every writable tree.",
    limit:
      "A directory on PATH inside a writable tree stays writable. Links are followed from the top of `~/.config`, `~/.local/bin` and `~/bin` only.",
    probes: {
      "dotfiles-protected": {
        edits: [[HOME, "[...hidden, ...linked]", "linked"]],
        test: LINKED,
        failure: /dots\/vimrc can be written/,
      },
      "home-directories-protected": {
        edits: [[HOME, "pathsOf(site.data.startup.home)", "[]"]],
        test: LINKED,
        failure: /dots\/scripts\/a can be written/,
      },
      "path-directories-protected": {
        edits: [[HOME, "&& !inTree", "&& false"]],
        test: ["test/policy/allowlist.test.js", "an entry that is on PATH is refused by name"],
        failure: /~\/kit is not refused/,
      },
      "writing-carved": {
        edits: [["src/enforce/carve.ts", "cutAround(holes.map(({ path }) => path))", "cutAround(secrets)"]],
        test: ["test/enforce/carve.test.js", "no hole lies beneath or above a rule that writes"],
        failure: /a hole is writable/,
      },
    },
  },
  {
    guarantee: "Files that the shell's start-up files source cannot be written.",
    mechanism: "The survey reads them, through `~`, variables, loops and further sourced files.",
    limit: "A path that only running a command would give is not known.",
    probes: {
      "sourced-files-protected": {
        edits: [["src/policy/areas.ts", "sourcedFiles(site),"]],
        test: SOURCED,
        failure: /sh\/tilde can be written.*sh\/further can be written/,
      },
    },
  },
  {
    guarantee:
      "What the user's crontab and systemd units run cannot be written, and an unreadable crontab is a warning.",
    mechanism: "The survey parses the output of `crontab -l` and the unit files.",
    limit: "What those scripts load in turn is not followed.",
    probes: {
      "crontab-protected": {
        edits: [[SCHEDULED, "crontab.text ?", "false ?"]],
        test: crontab(
          "the scripts and directories that the crontab runs are protected, and the rest of the checkout is not",
        ),
        failure: /protected for the crontab/,
      },
      "crontab-read": {
        edits: [["src/policy/startup/crontab.ts", '"/usr/bin/crontab", "/bin/crontab"']],
        test: [
          "test/root/system-places.test.js",
          "a run cannot write the script that the system's crontab program lists",
        ],
        failure: /the files that were written/,
      },
      "crontab-failure-warned": {
        edits: [[SCHEDULED, '"failure" in crontab', "false"]],
        test: crontab("a crontab that cannot be read is a warning, and having none is not"),
        failure: /no CRONTAB_UNREADABLE warning/,
      },
      "units-protected": {
        edits: [[SCHEDULED, "[...unitsOf(site)]", "[]"]],
        test: home("what the user's systemd units run is protected"),
        failure: /jobs\/start\.sh can be written/,
      },
    },
  },
  {
    guarantee: "In a writable tree, git's hooks and settings cannot be written, in submodules and worktrees either.",
    mechanism:
      "Each repository that the walk finds adds its hooks, its config files, their includes and its pointer files as holes.",
    limit: "A repository that the run itself creates is reported under `planted`, and protected from the next run on.",
    probes: {
      "git-hooks-protected": {
        edits: [[GIT, 'paths.push({ path: `${directory}/hooks`, rule: "git-hooks" });']],
        test: HOOKS,
        failure: / \.git\/hooks\/pre-commit can be written/,
      },
      "git-config-protected": {
        edits: [
          [GIT, "pathsOf(site.data.startup.git)", "[]"],
          [GIT, "paths.push(...local.files.map(config));"],
        ],
        test: HOOKS,
        failure: /: \.git\/config can be written.* \.git\/commondir can be written/,
      },
      "git-file-protected": {
        edits: [[GIT, 'paths.push({ path: `${checkout}/.git`, rule: "git-config", locked: false });', ";"]],
        test: HOOKS,
        failure: /libs\/sub\/\.git can be written/,
      },
      "hooks-path-protected": {
        edits: [[GIT, 'key === "core.hookspath"', "false"]],
        test: trees("core.hooksPath is protected, whether the repository or the user sets it"),
        failure: /tools\/hooks\/pre-commit can be written/,
      },
    },
  },
  {
    guarantee:
      "Files that direnv, editors and agents obey cannot be written. In `tools`, nor can agents' instruction files.",
    mechanism:
      "The names in `profiles/startup.json` are holes: at a tree's top whether they exist or not, deeper if they do.",
    limit: "A new one deeper down is only reported under `planted`. Build scripts and `package.json` stay writable.",
    probes: {
      "tool-files-protected": {
        edits: [[TREES, "...roots.flatMap((root) => listed.map((entry) => childOf(root, entry))),"]],
        test: OBEYED,
        failure: / \.mcp\.json can be written/,
      },
      "deeper-tool-files-protected": {
        edits: [[TREES, "...deeper"]],
        test: OBEYED,
        failure: /packages\/a\/\.envrc can be written/,
      },
      "instructions-protected": {
        edits: [[TREES, "settings.traits.unattended", "false"]],
        test: OBEYED,
        failure: /AGENTS\.md can be written/,
      },
    },
  },
  {
    guarantee: "`protectStartup: false` opens start-up files inside writable trees only, and never a secret.",
    mechanism: "It leaves out protected holes, and changes neither the grants nor the secrets.",
    limit: "A run can then leave a hook that git will run outside. The report lists it under `planted`.",
    probes: {
      "secrets-outlast-protect-startup": {
        edits: [
          [
            "src/policy/policy.ts",
            "await secretsByName(site, finds),",
            "site.settings.protectStartup ? await secretsByName(site, finds) : NOTHING,",
          ],
        ],
        test: home(
          "protectStartup: false opens start-up files inside writable trees only, and no secret or protect entry",
        ),
        failure: /\.env can be read/,
      },
    },
  },
];
