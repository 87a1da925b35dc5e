export default [
  {
    guarantee: "An agent gets the user's set-up without its credentials.",
    mechanism: "Listed files and keys are copied, less variables, headers, tokens, and links into closed places.",
    limit: "A short password with nothing to mark it passes.",
    probes: {
      "agent-server-variables": {
        test: [
          "test/features/inherit/agents/inherit.test.js",
          "rules, memory, commands, skills and servers come along, and credentials do not",
        ],
        failure: /MADE-UP-SECRET/,
      },
      "agent-secret-name": {
        test: [
          "test/features/inherit/agents/inherit.test.js",
          "a link is followed to a dotfiles checkout, but not to a closed place or a writable tree",
        ],
        failure: /MADE-UP-SECRET/,
      },
      "agent-link-to-closed": {
        test: [
          "test/features/inherit/agents/inherit.test.js",
          "a link is followed to a dotfiles checkout, but not to a closed place or a writable tree",
        ],
        failure: /MADE-UP-SECRET/,
      },
      "agent-link-by-run": {
        test: [
          "test/features/inherit/agents/inherit.test.js",
          "a file that an option names is not read through a link that a run made",
        ],
        failure: /Expected a failure, got/,
      },
    },
  },
  {
    guarantee: "A run cannot take the user's rules away from the next run.",
    mechanism: "Each start renews the copies through pinned directories, and keeps aside what differed.",
    limit: "Runs of one workspace share a HOME, so one can edit a copy that another has yet to read.",
    probes: {
      "agent-edit-undone": {
        test: [
          "test/features/inherit/agents/home.test.js",
          "a run's edit of a copy does not last, its choice of theme does, and what it wrote is kept aside",
        ],
        failure: /disableAllHooks/,
      },
      "agent-outranking": {
        test: [
          "test/features/inherit/agents/home.test.js",
          "for codex, what a run leaves to outrank .codex/AGENTS.md is moved aside",
        ],
        failure: /planted/,
      },
    },
  },
  {
    guarantee: "An agent that is installed beside its login starts, and the login stays closed.",
    mechanism: "Only the installer's own directory is granted, and not if a link leads from it to the rest.",
    limit: "That directory is not searched for secrets.",
    probes: {
      "agent-installed-link": {
        test: [
          "test/agents/installed.test.js",
          "an installation that is a link to the rest of the directory opens nothing",
        ],
        failure: /MADE-UP-SECRET/,
      },
    },
  },
];
