const at = (name) => `src/changes/planted/${name}.ts`;
const CAGE = "src/enforce/caged-git-plan.ts";
const files = (title) => ["test/changes/planted/git-files.test.js", title];
const stored = (title) => ["test/changes/planted/git-stored.test.js", title];
const programs = (title) => ["test/changes/planted/git-programs.test.js", title];
const DAMAGED = files("a damaged git directory is planted, and so is the layout that git would find instead");
const LINKS = files("links and pipes anywhere in a git directory are planted, but not the user's own");
const probe = (edit, test, failure = /what is planted/) => ({ edits: [edit], test, failure });

export default [
  {
    guarantee: "What a repository makes runcage's own git do stays in a cage.",
    mechanism: "The system's git runs under Landlock and seccomp, with only the paths that the question needs.",
    limit: "Its answer is no more trustworthy than the repository.",
    probes: {
      "caged-git-read-only": probe(
        [CAGE, "rights.read & ~EXECUTE", "rights.write"],
        [
          "test/enforce/caged-git.test.js",
          "what a repository has git run reaches only the given paths, and no network",
        ],
        /hello/,
      ),
      "caged-git-no-truncate": probe(
        [CAGE, 'calls: ["truncate"], action: "EACCES"', 'calls: ["truncate"], action: "allow"'],
        ["test/enforce/caged-git.test.js", "at ABI 2, a file that git may only read keeps its content and its mode"],
        /README was changed/,
      ),
    },
  },
  {
    guarantee: "A script that a git config names cannot be changed unannounced.",
    mechanism: "It is protected. A dependency or a Makefile stays writable, and is planted once it has changed.",
    limit: "What the script loads in turn is not followed.",
    probes: {
      "git-programs-protected": probe(
        ["src/policy/git/programs.ts", "commandUses(command, directory, environment)", 'commandUses("", "/", {})'],
        programs("scripts that a git config names are protected, and the files that they are given are not"),
        /what could be written/,
      ),
      "git-programs-watched": probe(
        [at("startup-files"), "ctimeMs >= sinceMs", "false"],
        programs("a named program among the dependencies stays writable, and is planted when it changes"),
      ),
    },
  },
  {
    guarantee: "A git directory that the run has damaged, redirected or filled with links or commands is announced.",
    mechanism: "Its files are compared by inode and ctime with what was there before, and listed under `planted`.",
    limit: "A dependency tree is searched only if its first two levels have changed, or where a gitlink leads.",
    probes: {
      "git-damage-planted": probe([at("git-files"), "!isSound(name)", "false"], DAMAGED, /the damage is planted/),
      "git-layout-planted": probe([at("git-after"), "checkLayouts(scene, finds);"], DAMAGED, /the layout is planted/),
      "git-symlink-planted": probe([at("git-files"), 'if (file.type === "link") add(name, LINK);'], LINKS),
      "git-hard-link-planted": probe([at("git-files"), "if (linked) add(name, HARD_LINK);"], LINKS),
      "git-redirect-planted": probe(
        [at("git-files"), "reason && before &&", "false &&"],
        files("files that redirect git are planted"),
      ),
      "git-todo-planted": probe(
        [at("git-after"), "checkUnfinishedWork(scene, change);"],
        files("what a run adds to an unfinished rebase is planted"),
      ),
      "git-dependency-planted": probe(
        [at("git-skipped"), "...touched, "],
        files("a repository in a dependency tree is planted if its config or a hook would run something"),
      ),
      "git-gitlink-followed": probe(
        [at("git-after"), "gitlinks.flat()", "[]"],
        files("a gitlink is followed however deep it leads, also if an earlier run made it"),
      ),
      "git-failure-announced": probe(
        [at("findings"), "this.gaps.add((error as Error).message);"],
        files("an index that git cannot read leaves the list incomplete"),
        /PLANTED_INCOMPLETE/,
      ),
    },
  },
  {
    guarantee:
      "A run cannot, unannounced, get the user's git to store or overwrite a secret, or to install a protected file.",
    mechanism:
      "A caged git lists what is new in the index and behind each ref and stash, and what is no longer ignored.",
    limit: "Forged objects and caches are not found, nor are commits in a repository with a reftable.",
    probes: {
      "git-index-planted": probe(
        [at("git-stored"), "Stored[] = [...now, ...committed]", "Stored[] = committed"],
        stored("index entries for secrets and protected files are planted"),
      ),
      "git-commit-planted": probe(
        [at("git-stored"), "Stored[] = [...now, ...committed]", "Stored[] = now"],
        stored("a stash that would install a protected file is planted, also beneath another"),
      ),
      "git-old-secret-planted": probe(
        [at("git-stored"), " && !newlyTracked"],
        stored("an old commit that has a secret, and a new one that removes a protected file, are planted"),
      ),
      "git-marks-planted": probe(
        [at("git-stored"), "checkHiddenEntries(scene, checkout, old, now);"],
        stored("a file that the run hides from git, and a secret that it stops hiding, are planted"),
      ),
      "moved-tree-announced": probe(
        ["src/changes/planted.ts", "inode !== undefined &&", "false &&"],
        [
          "test/changes/planted/moved.test.js",
          "a workspace that the user has moved is said to be unsearched, and nothing is blamed on the run",
        ],
        /PLANTED_INCOMPLETE/,
      ),
      "git-unignored-planted": probe(
        [at("git-ignores"), "if (same) return;", "return;"],
        stored("a secret that git no longer ignores is planted"),
      ),
    },
  },
];
