export default [
  {
    guarantee: "Writing a protected file anew never changes it.",
    mechanism: "The program gets a private draft, which the supervisor compares with the file.",
    limit: "A program that writes other bytes sees no error. The person is told.",
    probes: {
      "same-bytes-only": {
        test: [
          "test/guard/vetted/rewrites.test.js",
          "other bytes reach no protected file: they are held, refused with a warning, or fail",
        ],
        failure: /what succeeded/,
      },
    },
  },
  {
    guarantee: "What a run changes in a package behind a protected link is listed.",
    mechanism: "After the run, each such link is followed, and the files there are judged by their ctime.",
    limit: "The change is not refused.",
    probes: {
      "linked-packages-planted": {
        test: [
          "test/guard/planted/linked-packages.test.js",
          "a package that a protected link leads into is installed and removed, and what the run put there is listed",
        ],
        failure: /what is planted/,
      },
    },
  },
  {
    guarantee: "A worktree or a repository that a run adds or removes widens no later run, and hides nothing.",
    mechanism: "Pointers count only if they lead both ways. A new repository beside directories gets a protected note.",
    limit: "A run can remove a worktree that lies in its trees, if there is no secret in it.",
    probes: {
      "new-clone-is-plain": {
        test: ["test/guard/planted/new-clones.test.js", "a new repository that does more than a clone is listed"],
        failure: /what is planted/,
      },
      "new-worktree-points-home": {
        test: [
          "test/guard/vetted/worktrees.test.js",
          "in a new worktree, a start-up file of the run's own is listed, and so is a pointer that leads elsewhere",
        ],
        failure: /what is planted/,
      },
      "new-worktree-copies-the-users": {
        test: [
          "test/guard/vetted/worktrees.test.js",
          "in a new worktree, a start-up file of the run's own is listed, and so is a pointer that leads elsewhere",
        ],
        failure: /what is planted/,
      },
      "live-worktree-keeps-pointers": {
        test: [
          "test/guard/vetted/worktrees.test.js",
          "a worktree whose checkout is gone is pruned, and one that is in use keeps its pointers",
        ],
        failure: /what is left/,
      },
      "worktree-removal-refused-whole": {
        test: [
          "test/guard/vetted/worktrees.test.js",
          "a worktree with a secret stays whole, and of any other the user's own settings are kept",
        ],
        failure: /what is left/,
      },
      "own-worktree-stays": {
        test: [
          "test/guard/vetted/worktrees.test.js",
          "a run cannot remove the worktree that is its workspace, nor one that it only reads",
        ],
        failure: /what is left/,
      },
      "worktree-project-points-back": {
        test: [
          "test/core/config/projects.test.js",
          "a project's entry holds in its worktrees, and not where a .git file only claims to be one",
        ],
        failure: /the grants/,
      },
      "run-made-repository-widens-nothing": {
        test: [
          "test/guard/vetted/config.test.js",
          "git init works beside a subdirectory, and widens no later run there until the user agrees",
        ],
        failure: /expected/,
      },
    },
  },
  {
    guarantee: "A run cannot change a repository's format, and a partial clone trusts no commit of a run's.",
    mechanism: "Extensions can only be turned on, and a migration is refused at its first step.",
    limit: "A run can make a repository too new for an old git.",
    probes: {
      "extensions-stay-on": {
        test: ["test/guard/vetted/shapes.test.js", "a run turns git's extensions on, and never off"],
        failure: /the extension/,
      },
      "migration-refused-early": {
        test: [
          "test/guard/vetted/shapes.test.js",
          "the first step of a migration of refs is refused, before git has moved anything",
        ],
        failure: /the warning/,
      },
      "treeless-history-excludes-runs": {
        test: [
          "test/guard/vetted/shapes.test.js",
          "in a clone without trees, the user's versions are installed, and one that stands on a run's commit is held",
        ],
        failure: /what is held/,
      },
    },
  },
];
