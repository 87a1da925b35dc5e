export default [
  {
    guarantee: "A git token never enters the cage, and serves only the fetch and push of its own repository.",
    mechanism: "The proxy adds it to four exact requests, for the git that holds the run's password.",
    limit: "The run can read every branch of that repository.",
    probes: {
      "git-endpoints-exact": {
        test: [
          "test/core/net/git-requests.test.js",
          "the token goes only to git's own endpoints of the repository, for its own run",
        ],
        failure: /other\.git.*200/s,
      },
      "git-password-required": {
        test: [
          "test/core/net/git-requests.test.js",
          "the token goes only to git's own endpoints of the repository, for its own run",
        ],
        failure: /expected 200 to be 403/,
      },
      "git-neighbours-kept": {
        test: [
          "test/core/net/git.test.js",
          "every spelling of the repository leads to the proxy, and no neighbour does",
        ],
        failure: /firm\/app-two/,
      },
    },
  },
  {
    guarantee: "A push changes only the refs that are listed, and deletes none.",
    mechanism: "The proxy reads its commands strictly, and sends nothing on unless all of them pass.",
    limit: "A forced push to a listed ref passes, and the forge may act on a push, as CI does.",
    probes: {
      "push-refs-listed": {
        test: ["test/core/net/git.test.js", "a push with a branch outside the list is refused whole, and git says why"],
        failure: /\+\s+"refs\/heads\/other"/,
      },
      "ssh-push-judged": {
        test: ["test/core/net/own-logins.test.js", "a push over ssh with another branch is refused whole"],
        failure: /refs\/heads\/other/,
      },
      "push-deletes-nothing": {
        test: ["test/core/net/git.test.js", "a push with a deletion is refused whole, and git says why"],
        failure: /-\s+"refs\/heads\/agent\/old"/,
      },
      "push-options-checked": {
        test: ["test/core/net/git.test.js", "a push with an option that merges is refused whole, and git says why"],
        failure: /\+\s+"refs\/heads\/agent\/fine"/,
      },
      "push-option-values-checked": {
        test: ["test/core/net/push-options.test.js", "a push option passes only if it is listed and plainly written"],
        failure: /description=\/merge/,
      },
      "push-ref-names-valid": {
        test: [
          "test/core/net/git-requests.test.js",
          "a push with a ref that climbs out is refused before the forge hears of it",
        ],
        failure: /expected 200 to be 403/,
      },
      "push-certificate-whole-lines": {
        test: [
          "test/core/net/git-requests.test.js",
          "a push with signed commands that run together is refused before the forge hears of it",
        ],
        failure: /expected 200 to be 403/,
      },
      "push-commands-bounded": {
        test: [
          "test/core/net/git-requests.test.js",
          "a push with too many commands is refused before the forge hears of it",
        ],
        failure: /expected 200 to be 403/,
      },
    },
  },
  {
    guarantee: "A login outside the cage starts nothing that the run can write, and cannot wait on a terminal.",
    mechanism:
      "The user's programs start in a session of their own, with the trusted part of the user's config, PATH and environment.",
    limit: "What those programs start in turn, as through a script or the ssh config, is not looked into.",
    probes: {
      "outside-config-trusted": {
        test: ["test/core/net/own-logins.test.js", "a part of the user's config that a run can write is not read"],
        failure: /expected true to be false/,
      },
      "outside-commands-vetted": {
        test: ["test/core/net/own-logins.test.js", "a helper that a run can write is not started outside"],
        failure: /expected true to be false/,
      },
      "outside-earlier-projects-untrusted": {
        test: [
          "test/core/net/earlier-projects.test.js",
          "what a run left on the PATH is not started by a run elsewhere",
        ],
        failure: /expected true to be false/,
      },
      "outside-path-trusted": {
        test: [
          "test/core/net/own-logins.test.js",
          "what a run can write is taken off the PATH and out of the environment outside",
        ],
        failure: /expected true to be false/,
      },
      "outside-variables-trusted": {
        test: [
          "test/core/net/own-logins.test.js",
          "what a run can write is taken off the PATH and out of the environment outside",
        ],
        failure: /expected true to be false/,
      },
      "outside-has-no-terminal": {
        test: ["test/core/net/own-logins.test.js", "a helper has no terminal to ask on"],
        failure: /not to be/,
      },
    },
  },
  {
    guarantee: "gh opens, edits and comments in the listed repositories, and changes nothing else.",
    mechanism:
      "The proxy lists each write with its fields, parses GraphQL, and sends on only what it has written anew.",
    limit: "gh can read whatever the token can. It was tested only against a mock of GitHub.",
    probes: {
      "gh-rest-writes-listed": {
        test: ["test/core/net/gh.test.js", "REST opens, edits and comments, and does nothing else"],
        failure: /merge.*200/s,
      },
      "gh-mutations-listed": {
        test: ["test/core/net/gh.test.js", "a mutation that is not listed is refused before the forge hears of it"],
        failure: /mergePullRequest/,
      },
      "gh-fields-listed": {
        test: ["test/core/net/gh.test.js", "an edit cannot close, and a review cannot approve"],
        failure: /PATCH/,
      },
      "gh-never-approves": {
        test: ["test/core/net/gh.test.js", "an edit cannot close, and a review cannot approve"],
        failure: /reviews/,
      },
      "gh-own-repository-only": {
        test: ["test/core/net/gh.test.js", "a mutation changes only what belongs to the listed repository"],
        failure: /addComment/,
      },
    },
  },
];
