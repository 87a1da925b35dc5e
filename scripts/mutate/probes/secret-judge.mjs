export default [
  {
    guarantee:
      "A token or a private key in a small file is not read, whatever the file's name, and undo does not save it.",
    mechanism: "The walk names a bounded number of small files, and the judge reads those that are new or changed.",
    limit: "Only well-known shapes and literal values under a credential's key are known, and not in every file.",
    probes: {
      "content-judged": {
        test: [
          "test/core/policy/judge/judge.test.js",
          "a file with a token serves without it, and a private key under any name is closed",
        ],
        failure: /a secret was read/,
      },
      "found-secret-remembered": {
        test: [
          "test/core/policy/judge/judge.test.js",
          "neither a forged index nor a crowd of files opens a secret to the next run",
        ],
        failure: /the key was read/,
      },
      "index-not-believed-of-settings": {
        test: ["test/core/policy/judge/judge.test.js", "a settings file that is only staged is looked at"],
        failure: /the token was read/,
      },
      "snapshot-judges-new-content": {
        test: [
          "test/core/policy/judge/judge.test.js",
          "undo saves no secret that the user had or makes meanwhile, but what the run wrote",
        ],
        failure: /a secret was saved/,
      },
    },
  },
  {
    guarantee:
      "In a project, what is committed or was written by a run is no secret, and nothing else passes for that.",
    mechanism: "The bytes themselves are compared with those of HEAD, and with the digests of what runs wrote.",
    limit:
      "A password that the user adds to an ordinary file, after the same run has written to it, passes for the run's.",
    probes: {
      "origin-lifts-name": {
        test: [
          "test/core/policy/judge/judge.test.js",
          "committed keys are ordinary in project, also behind a link, and closed in tools",
        ],
        failure: /a committed key is closed/,
      },
      "origin-only-in-project": {
        test: [
          "test/core/policy/judge/judge.test.js",
          "committed keys are ordinary in project, also behind a link, and closed in tools",
        ],
        failure: /tools reads a key/,
      },
      "committed-value-by-value": {
        test: [
          "test/core/policy/judge/judge.test.js",
          "a committed file with a made-up token may be edited, but a new token in it is a secret",
        ],
        failure: /the new token was read/,
      },
      "written-outlasts-run": {
        test: [
          "test/core/policy/judge/judge.test.js",
          "what a run wrote is there for the next run, until the user fills it in",
        ],
        failure: /own files are closed/,
      },
      "writes-recorded-without-undo": {
        test: [
          "test/core/policy/judge/judge.test.js",
          "what a run wrote is there for the next run, until the user fills it in",
        ],
        failure: /own files are closed/,
      },
      "written-by-digest": {
        test: [
          "test/core/policy/judge/judge.test.js",
          "what a run wrote is there for the next run, until the user fills it in",
        ],
        failure: /the user's was read/,
      },
      "users-change-not-written": {
        test: [
          "test/core/policy/judge/judge.test.js",
          "a run that touches or copies what the user has just saved does not open it to the next run",
        ],
        failure: /a secret was laundered/,
      },
      "pasted-token-not-written": {
        test: [
          "test/core/policy/judge/judge.test.js",
          "a run that touches or copies what the user has just saved does not open it to the next run",
        ],
        failure: /a pasted token was laundered/,
      },
      "place-outranks-origin": {
        test: [
          "test/core/policy/judge/judge.test.js",
          "a file that is listed under secrets is closed, whoever wrote it",
        ],
        failure: /it is not closed/,
      },
      "toolchains-own-file": {
        test: [
          "test/core/policy/judge/judge.test.js",
          "a toolchain's own settings are open, and the user's beside them are not",
        ],
        failure: /go\.env is closed/,
      },
    },
  },
  {
    guarantee: "A run's changes to git's config keep the tokens that it cannot see.",
    mechanism: "The guard puts each token back into its line, and refuses a change that drops such a line.",
    probes: {
      "config-tokens-restored": {
        test: ["test/core/policy/judge/judge.test.js", "git changes a config with a token, which keeps its value"],
        failure: /forge\.invalid/,
      },
      "config-token-not-lost": {
        test: ["test/core/policy/judge/judge.test.js", "git changes a config with a token, which keeps its value"],
        failure: /the token was lost/,
      },
    },
  },
];
