export default [
  {
    guarantee:
      "The home's dotfiles, its start-up directories and its directories on PATH cannot be written, nor what they link to.",
    mechanism: "The home root gets no rule for writing, and these paths are protected holes in every writable tree.",
    limit:
      "A directory on PATH inside a writable tree stays writable. Links are followed from the top of `~/.config`, `~/.local/bin` and `~/bin` only.",
    probes: {
      "dotfiles-protected": {
        test: [
          "test/core/policy/startup/home.test.js",
          "dotfiles and start-up directories that are linked into the workspace are protected there",
        ],
        failure: /dots\/vimrc can be written/,
      },
      "home-directories-protected": {
        test: [
          "test/core/policy/startup/home.test.js",
          "dotfiles and start-up directories that are linked into the workspace are protected there",
        ],
        failure: /dots\/scripts\/a can be written/,
      },
      "path-directories-protected": {
        test: ["test/core/policy/allowlist.test.js", "an entry that is on PATH is refused by name"],
        failure: /~\/kit is not refused/,
      },
      "writing-carved": {
        test: ["test/core/enforce/carve.test.js", "no hole lies beneath or above a rule that writes"],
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
        test: [
          "test/core/policy/startup/home.test.js",
          "what the shell's start-up files source is protected, however they spell it",
        ],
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
        test: [
          "test/core/policy/startup/crontab.test.js",
          "the scripts and directories that the crontab runs are protected, and the rest of the checkout is not",
        ],
        failure: /protected for the crontab/,
      },
      "crontab-read": {
        test: [
          "test/root/system-places.test.js",
          "a run cannot write the script that the system's crontab program lists",
        ],
        failure: /the files that were written/,
      },
      "crontab-failure-warned": {
        test: [
          "test/core/policy/startup/crontab.test.js",
          "a crontab that cannot be read is a warning, and having none is not",
        ],
        failure: /no CRONTAB_UNREADABLE warning/,
      },
      "units-protected": {
        test: ["test/core/policy/startup/home.test.js", "what the user's systemd units run is protected"],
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
        test: [
          "test/core/policy/startup/trees.test.js",
          "git's hooks and settings are protected, also in submodules, worktrees and nested repositories",
        ],
        failure: / \.git\/hooks\/pre-commit can be written/,
      },
      "git-config-protected": {
        test: [
          "test/core/policy/startup/trees.test.js",
          "git's hooks and settings are protected, also in submodules, worktrees and nested repositories",
        ],
        failure: /: \.git\/config can be written.* \.git\/commondir can be written/,
      },
      "git-file-protected": {
        test: [
          "test/core/policy/startup/trees.test.js",
          "git's hooks and settings are protected, also in submodules, worktrees and nested repositories",
        ],
        failure: /libs\/sub\/\.git can be written/,
      },
      "hooks-path-protected": {
        test: [
          "test/core/policy/startup/trees.test.js",
          "core.hooksPath is protected, whether the repository or the user sets it",
        ],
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
        test: [
          "test/core/policy/startup/trees.test.js",
          "files that editors, direnv and agents obey are protected, and in tools their instructions too",
        ],
        failure: / \.mcp\.json can be written/,
      },
      "deeper-tool-files-protected": {
        test: [
          "test/core/policy/startup/trees.test.js",
          "files that editors, direnv and agents obey are protected, and in tools their instructions too",
        ],
        failure: /packages\/a\/\.envrc can be written/,
      },
      "instructions-protected": {
        test: [
          "test/core/policy/startup/trees.test.js",
          "files that editors, direnv and agents obey are protected, and in tools their instructions too",
        ],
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
        test: [
          "test/core/policy/startup/home.test.js",
          "protectStartup: false opens start-up files inside writable trees only, and no secret or protect entry",
        ],
        failure: /\.aws\/config can be read/,
      },
    },
  },
  {
    guarantee: "An agent's directory, mise's configs, and what `.envrc` and hooks source cannot be written.",
    mechanism: "The survey reads those scripts without running them, and makes a hole of each file that they name.",
    limit:
      "A new file under a name that only a wildcard stands for is listed as planted. A path that only running a command would give is not found.",
    probes: {
      "whole-agent-directory-protected": {
        test: [
          "test/core/policy/startup/loaded.test.js",
          "an agent's directory is protected but for what it works in, and so is each of mise's configs",
        ],
        failure: /can be written/,
      },
      "loaded-files-followed": {
        test: ["test/core/policy/startup/loaded.test.js", "what hooks source is protected, however they find it"],
        failure: /can be written/,
      },
      "optional-path-read": {
        test: [
          "test/core/policy/startup/loaded.test.js",
          "a path in git's config is protected when it is marked :(optional)",
        ],
        failure: /can be written/,
      },
    },
  },
];
