export default [
  {
    guarantee: "A hole stays closed when the user renames a directory above it during the run.",
    mechanism:
      "The broker knows each directory on the way to a hole by inode, and judges by its planned path as well as by its present one.",
    limit: "What the user moves into a subtree without holes is open until the next run.",
    probes: {
      "renamed-directory-stays": {
        test: ["test/native/renames.test.js", "a directory above a secret stays where the user renamed it to"],
        failure: /\+.*os\.chmod.*"ok"/,
      },
      "planned-path-judged": {
        test: ["test/native/renames.test.js", "missing names stay closed after the user renames the workspace"],
        failure: /\+.*\.envrc.*"ok"/,
      },
      "moved-hole-not-carried": {
        test: [
          "test/native/renames.test.js",
          "a new directory into which the user moved a hole cannot be carried under a rule",
        ],
        failure: /\+.*src\/moved.*"ok"/,
      },
    },
  },
  {
    guarantee:
      "An abstract socket outside is closed, also under a name that the run holds in another type or once held.",
    mechanism: "The broker compares type and name, and checks at each try that the run's socket is still open.",
    limit:
      "Below ABI 6, a service that takes the name in the instant between that check and the connection is reached.",
    probes: {
      "abstract-type-compared": {
        test: [
          "test/native/socket-identity.test.js",
          "an abstract name that the run bound under another type does not open the service outside",
        ],
        failure: /\+\s+"ok"/,
      },
      "abstract-still-open": {
        test: [
          "test/native/socket-identity.test.js",
          "a closed abstract socket cannot be made to look open by a name that forges its line in /proc",
        ],
        failure: /expected 'ok' to be 'ECONNREFUSED'/,
      },
    },
  },
  {
    guarantee: "A connection to the run's own server cannot be put off until another program has its port.",
    mechanism: "The broker calls off a handshake that does not finish at once, and looks again before the next try.",
    limit: "A service that takes the port in the instant between that look and the handshake is reached.",
    probes: {
      "handshake-not-left-pending": {
        test: [
          "test/native/socket-identity.test.js",
          "a dropped SYN is not sent again to the port's next owner (blocking: False)",
        ],
        failure: /expected 'None'/,
      },
    },
  },
  {
    guarantee: "A secret is not delivered as an attachment, even from a tree that no survey covers.",
    mechanism: "The broker's own judge is asked about each file, and knows the names that secrets have.",
    limit: "A secret under an ordinary name, or passed as `{ name, content }`, is delivered.",
    probes: {
      "attachment-name-judged": {
        test: [
          "test/agents/codex/request.test.js",
          "are refused, not dropped: a secret's name outside every granted tree",
        ],
        failure: /Expected a failure/,
      },
    },
  },
];
