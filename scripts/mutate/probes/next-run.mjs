export default [
  {
    guarantee: "A link that a run leaves, to or in its kept HOME or a dependency tree, opens no hole to the next run.",
    mechanism:
      "Holes count inside the kept HOME, which is searched for hard links. A linked directory that the walk would miss is walked.",
    limit: "A copy that a run made while it could read the file is its own.",
    probes: {
      "kept-home-searched": {
        test: [
          "test/core/policy/next-run.test.js",
          "a hard link in the kept HOME opens neither a secret nor a protected file, and the rest of HOME still works",
        ],
        failure: /a\/copy can be read/,
      },
      "kept-home-carved": {
        test: [
          "test/core/policy/next-run.test.js",
          "a secret or a protected file that is a link into the kept HOME closes its target there",
        ],
        failure: /src\/\.env can be read/,
      },
      "linked-directories-searched": {
        test: [
          "test/core/policy/next-run.test.js",
          "a directory that a run linked into its HOME or a dependency tree is still searched",
        ],
        failure: /one\/\.env can be read.*two\/\.env can be read/,
      },
    },
  },
  {
    guarantee: "No file that a run can write or move switches protection off.",
    mechanism:
      "Every tree counts as a checkout, a bare repository is known by its protected config, and what marks a secret stays in place.",
    limit: "In a `secrets` directory that holds source, a data file that git's index lists is open.",
    probes: {
      "every-tree-a-checkout": {
        test: [
          "test/core/policy/next-run.test.js",
          "a workspace that is dressed as a bare repository keeps its protected names",
        ],
        failure: /\.envrc can be written/,
      },
      "bare-known-by-config": {
        test: [
          "test/core/policy/next-run.test.js",
          "a bare repository's hooks stay protected after a run has taken its HEAD and objects away",
        ],
        failure: /hooks\/update can be written/,
      },
      "source-opens-no-data": {
        test: [
          "test/core/policy/survey/secrets-lists.test.js",
          "a deeper secrets directory is closed if it holds no source, and beside source its untracked data is",
        ],
        failure: /src\/secrets\/db can be read/,
      },
      "ignore-file-kept": {
        test: [
          "test/core/policy/survey/secrets-lists.test.js",
          'a secrets directory that git ignores as "secrets/" is closed with its source, and a run cannot lift that',
        ],
        failure: /\.gitignore can be written/,
      },
      "virtualenv-opens-no-more": {
        test: [
          "test/core/policy/survey/secrets-lists.test.js",
          "the mark of a virtualenv opens no other file in a directory called .env",
        ],
        failure: /prod can be read/,
      },
    },
  },
  {
    guarantee:
      "A protected file cannot be changed by way of its lock file, or of a directory that its path leaves by `..`.",
    mechanism: "The lock's name is protected too, and such a directory stays in place.",
    limit: "A temporary file with another name, as `sed -i` makes one, can be opened by a run that is going on.",
    probes: {
      "locks-protected": {
        test: ["test/core/policy/next-run.test.js", "the lock that git renames over a protected file cannot be opened"],
        failure: /config\.lock can be written/,
      },
      "left-directory-pinned": {
        test: [
          "test/core/policy/next-run.test.js",
          "a directory that a protected path leaves by .. stays in place, and its content is free",
        ],
        failure: /bin-removed/,
      },
    },
  },
  {
    guarantee: "Harmless refusals never crowd the cause out of a report.",
    mechanism: "The broker knows them by name, and lists ten at most.",
    limit: "Other refusals past the hundredth are dropped, with a warning.",
    probes: {
      "harmless-bounded": {
        test: [
          "test/core/policy/remedies.test.js",
          "harmless refusals are marked, and any number of them leaves room for the cause",
        ],
        failure: /notes\/cause/,
      },
    },
  },
];
