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
        failure: /app\.git-two/,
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
];
