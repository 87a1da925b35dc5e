export default [
  {
    guarantee: "What a repository makes runcage's own git do stays in a cage.",
    mechanism: "The system's git runs under Landlock and seccomp, with only the paths that the question needs.",
    limit: "Its answer is no more trustworthy than the repository.",
    probes: {
      "caged-git-read-only": {
        test: [
          "test/core/enforce/caged-git.test.js",
          "what a repository has git run reaches only the given paths, and no network",
        ],
        failure: /hello/,
      },
      "caged-git-no-truncate": {
        test: [
          "test/core/enforce/caged-git.test.js",
          "at ABI 2, a file that git may only read keeps its content and its mode",
        ],
        failure: /README was changed/,
      },
    },
  },
  {
    guarantee: "A ref is changed only if it has the value that was expected of it.",
    mechanism: "The refs are read through git, and changed in one `git update-ref --stdin` that names their old ids.",
    limit: "A symbolic ref, such as a HEAD on a branch, is compared just before it is set, and not under git's lock.",
    probes: {
      "refs-as-expected": {
        test: ["test/core/git/refs.test.js", "if one ref is not as expected, it is named and none is changed"],
        failure: /a ref was changed/,
      },
      "refs-changed-under-lock": {
        test: ["test/core/git/refs.test.js", "a ref that moves at the last moment is kept, and so are the others"],
        failure: /a ref was changed/,
      },
    },
  },
  {
    guarantee: "A script that a git config names cannot be changed unannounced.",
    mechanism: "It is protected. A dependency or a Makefile stays writable, and is planted once it has changed.",
    limit: "What the script loads in turn is not followed.",
    probes: {
      "git-programs-protected": {
        test: [
          "test/guard/planted/git-programs.test.js",
          "scripts that a git config names are protected, and the files that they are given are not",
        ],
        failure: /what could be written/,
      },
      "launcher-bytes-compared": {
        test: [
          "test/core/policy/startup/loaded.test.js",
          "a launcher that a hook runs is not listed when an install writes it anew with the same bytes",
        ],
        failure: /what is planted/,
      },
      "git-programs-watched": {
        test: [
          "test/guard/planted/git-programs.test.js",
          "a named program among the dependencies stays writable, and is planted when it changes",
        ],
        failure: /what is planted/,
      },
    },
  },
  {
    guarantee: "A git directory that the run has damaged, redirected or filled with links or commands is announced.",
    mechanism: "Its files are compared by inode and ctime with what was there before, and listed under `planted`.",
    limit: "A dependency tree is searched only if its first two levels have changed, or where a gitlink leads.",
    probes: {
      "git-damage-planted": {
        test: [
          "test/guard/planted/git-files.test.js",
          "a damaged git directory is planted, and so is the layout that git would find instead",
        ],
        failure: /the damage is planted/,
      },
      "git-layout-planted": {
        test: [
          "test/guard/planted/git-files.test.js",
          "a damaged git directory is planted, and so is the layout that git would find instead",
        ],
        failure: /the layout is planted/,
      },
      "git-symlink-planted": {
        test: [
          "test/guard/planted/git-files.test.js",
          "links and pipes anywhere in a git directory are planted, but not the user's own",
        ],
        failure: /what is planted/,
      },
      "git-hard-link-planted": {
        test: [
          "test/guard/planted/git-files.test.js",
          "links and pipes anywhere in a git directory are planted, but not the user's own",
        ],
        failure: /what is planted/,
      },
      "git-redirect-planted": {
        test: ["test/guard/planted/git-files.test.js", "files that redirect git are planted"],
        failure: /what is planted/,
      },
      "git-todo-planted": {
        test: ["test/guard/planted/git-files.test.js", "what a run adds to an unfinished rebase is planted"],
        failure: /what is planted/,
      },
      "git-dependency-planted": {
        test: [
          "test/guard/planted/git-files.test.js",
          "a repository in a dependency tree is planted if its config or a hook would run something",
        ],
        failure: /what is planted/,
      },
      "git-gitlink-followed": {
        test: [
          "test/guard/planted/git-files.test.js",
          "a gitlink is followed however deep it leads, also if an earlier run made it",
        ],
        failure: /what is planted/,
      },
      "git-failure-announced": {
        test: ["test/guard/planted/git-files.test.js", "an index that git cannot read leaves the list incomplete"],
        failure: /PLANTED_INCOMPLETE/,
      },
    },
  },
  {
    guarantee:
      "A run cannot, unannounced, get the user's git to store or overwrite a secret, or to install a protected file.",
    mechanism:
      "A caged git lists what is new in the index and behind each ref and stash, and what is no longer ignored.",
    limit: "Forged objects and caches are not found, nor are commits in a repository with a reftable.",
    probes: {
      "git-index-planted": {
        test: ["test/guard/planted/git-stored.test.js", "index entries for secrets and protected files are planted"],
        failure: /what is planted/,
      },
      "git-commit-planted": {
        test: [
          "test/guard/planted/git-stored.test.js",
          "a stash that would install a protected file is planted, also beneath another",
        ],
        failure: /what is planted/,
      },
      "git-old-secret-planted": {
        test: [
          "test/guard/planted/git-stored.test.js",
          "an old commit that has a secret, and a new one that removes a protected file, are planted",
        ],
        failure: /what is planted/,
      },
      "git-marks-planted": {
        test: [
          "test/guard/planted/git-stored.test.js",
          "a file that the run hides from git, and a secret that it stops hiding, are planted",
        ],
        failure: /what is planted/,
      },
      "moved-tree-announced": {
        test: [
          "test/guard/planted/moved.test.js",
          "a workspace that the user has moved is said to be unsearched, and nothing is blamed on the run",
        ],
        failure: /PLANTED_INCOMPLETE/,
      },
      "git-unignored-planted": {
        test: ["test/guard/planted/git-stored.test.js", "a secret that git no longer ignores is planted"],
        failure: /what is planted/,
      },
    },
  },
  {
    guarantee: "`git status` outside does not follow a gitlink into a repository whose config a run can write.",
    mechanism:
      "Such gitlinks are marked assume-unchanged before the command starts and before a new index takes its name. The mark stays if the repository names a program.",
    limit: "An index that is written in place is marked a moment later, which a program that sets out to can prevent.",
    probes: {
      "new-gitlinks-marked": {
        test: ["test/guard/gitlinks/marks.test.js", "a new gitlink is marked before its index takes effect"],
        failure: /the mark/,
      },
      "old-gitlinks-marked": {
        test: ["test/guard/gitlinks/marks.test.js", "an older gitlink into a dependency tree is marked from the start"],
        failure: /during the run/,
      },
      "written-index-marked": {
        test: [
          "test/guard/gitlinks/marks.test.js",
          "an index that is copied into place is marked too, and a harmless repository does not hide one inside it",
        ],
        failure: /the mark/,
      },
      "harmful-gitlink-stays-marked": {
        test: [
          "test/guard/gitlinks/marks.test.js",
          "git status outside enters no repository that the run has added, until the user lifts the mark",
        ],
        failure: /after the run/,
      },
    },
  },
  {
    guarantee: "What a run planted is told at the next start, if its terminal was closed or its supervisor killed.",
    mechanism: "Each run keeps a record in `stateDir` until its findings are handed over.",
    limit: "After a kill, what was staged or committed is not looked at. The warning says so.",
    probes: {
      "killed-run-leaves-record": {
        test: ["test/guard/planted/untold.test.js", "what a killed run planted is found and told at the next start"],
        failure: /what the next start tells/,
      },
      "closed-terminal-noticed": {
        test: [
          "test/guard/planted/untold.test.js",
          "findings that went to a closed terminal are told at the next start",
        ],
        failure: /what the next start tells/,
      },
      "lost-output-told-again": {
        test: [
          "test/guard/planted/untold.test.js",
          "findings that went to a closed pipe are printed before the next command starts",
        ],
        failure: /to match/,
      },
    },
  },
];
