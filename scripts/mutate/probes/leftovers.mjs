export default [
  {
    guarantee: "Links, PATH entries, shebangs and `.git` files in a writable tree grant nothing to the next run.",
    mechanism:
      "A path that passes through a writable tree is never granted. A worktree's git directory has to point back.",
    limit: "A tree that only another cage can write is not known to be writable.",
    probes: {
      "left-links-untrusted": {
        test: [
          "test/core/policy/survey/secrets-leftovers.test.js",
          "links and shebangs left on PATH, under a read entry or as a toolchain root grant nothing",
        ],
        failure: /todo\.txt can be read/,
      },
      "outer-checkout-untrusted": {
        test: [
          "test/core/policy/survey/secrets-leftovers.test.js",
          "a checkout planted around the current directory does not make the rest of the project trusted",
        ],
        failure: /todo\.txt can be read/,
      },
      "worktree-points-back": {
        test: [
          "test/core/policy/survey/secrets-leftovers.test.js",
          "a .git file that points at another repository grants nothing there",
        ],
        failure: /\.git\/HEAD can be read/,
      },
    },
  },
  {
    guarantee: "A run cannot take away what narrows the next plan.",
    mechanism:
      "A `.git` that marks the workspace or a tree's top stays in place, and a directory above a hole stays searchable.",
    limit: "A run can narrow the next plan, for example by leaving a file with a secret's name.",
    probes: {
      "workspace-marker-pinned": {
        test: [
          "test/core/policy/survey/secrets-leftovers.test.js",
          "a run cannot take away the .git that keeps its workspace from being the checkout around it",
        ],
        failure: /README can be read/,
      },
      "way-to-hole-searchable": {
        test: ["test/core/policy/survey/secrets-leftovers.test.js", "a run cannot hide a secret from the next survey"],
        failure: /src\/linked can be read/,
      },
      "secrets-marker-pinned": {
        test: ["test/core/policy/survey/secrets-leftovers.test.js", "a run cannot hide a secret from the next survey"],
        failure: /secrets\/db can be read/,
      },
    },
  },
  {
    guarantee: "The supervisor neither runs, follows nor waits for anything that a run left.",
    mechanism:
      "git's files are parsed, never handed to git. Reads are bounded and of regular files, and clean-up follows no link.",
    limit: "What you run in the workspace afterwards, such as its build script, is the run's writing.",
    probes: {
      "report-follows-no-link": {
        test: ["test/cli/report-file.test.js", "a symlink that the run leaves in the report's place is replaced"],
        failure: /to be 'buy milk/,
      },
      "clean-up-follows-no-link": {
        test: [
          "test/core/policy/survey/secrets-leftovers.test.js",
          "the supervisor follows no link in a kept HOME, and clean-up none in a run's directories",
        ],
        failure: /clean-up followed a link/,
      },
    },
  },
];
