export default [
  {
    guarantee: "A checkout has only committed content, and only of the repository that was named.",
    mechanism: "A caged git packs what the branches and tags reach. The repository's config is not copied.",
    limit: "A secret that was ever committed to a branch or a tag is in the copy.",
    probes: {
      "checkout-without-stash": {
        test: [
          "test/features/checkouts/create.test.js",
          "a checkout has the committed content with its modes, and no stash, staged secret, token or hook",
        ],
        failure: /instead of rejecting/,
      },
      "checkout-of-own-repository": {
        test: [
          "test/features/checkouts/create.test.js",
          "a repository cannot stand for another one by a link that a run could have left",
        ],
        failure: /instead of rejecting/,
      },
    },
  },
  {
    guarantee: "What a run leaves in its checkout runs nothing outside, and hides no work from the patch.",
    mechanism: "A caged git compares the files with a base that no run can reach.",
    limit: "Nothing in a checkout is protected from its own runs. A run's `.gitignore` counts.",
    probes: {
      "checkout-patch-by-base": {
        test: [
          "test/features/checkouts/diff.test.js",
          "the job's git config has no say in the patch, and the report names what it would run",
        ],
        failure: /to contain '\+more'/,
      },
      "checkout-patch-shows-text": {
        test: [
          "test/features/checkouts/diff.test.js",
          "the patch leaves out what git ignores or cannot store, and attributes hide no text",
        ],
        failure: /to contain '\+shown'/,
      },
    },
  },
  {
    guarantee: "A checkout is not reset or removed while a run uses it.",
    mechanism: "Each use holds a lock on the checkout's directory, which the kernel frees when its process ends.",
    limit: "Runs that share a checkout are not isolated from each other there.",
    probes: {
      "checkout-in-use": {
        test: [
          "test/features/checkouts/runs.test.js",
          "a checkout outlives its cage, and is not reset or removed under a run",
        ],
        failure: /instead of rejecting/,
      },
    },
  },
  {
    guarantee: "A temporary checkout goes only once its process has gone, and only after its work is saved.",
    mechanism:
      "The process holds a lock in it. Whoever gets that lock stores the patch, and then removes the checkout.",
    limit: "Files that git ignores are in no patch.",
    probes: {
      "owned-checkout-stays": {
        test: ["test/agents/conversation/ask.test.js", "a killed ask leaves only its unfinished work"],
        failure: /to deeply equal/,
      },
      "orphans-work-saved": {
        test: ["test/agents/conversation/ask.test.js", "a killed ask leaves only its unfinished work"],
        failure: /ENOENT/,
      },
    },
  },
  {
    guarantee: "`--events` overwrites no file that a run has chosen.",
    mechanism: "The file is opened before the run, in a pinned directory, and a link is refused.",
    limit: "If the file lies where the run can write, the run can change it.",
    probes: {
      "events-follow-no-link": {
        test: ["test/cli/events.test.js", "a link in the place of the events' file is refused"],
        failure: /to match object/,
      },
    },
  },
];
