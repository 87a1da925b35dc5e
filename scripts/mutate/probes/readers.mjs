export default [
  {
    guarantee: "Start-up files, units and git configs are read as their programs read them, or a warning says not.",
    mechanism: "Each format has a reader that takes one pass. A file past a limit is the warning `STARTUP_UNREAD`.",
    limit: "What only the unread part names is not protected.",
    probes: {
      "git-comment-ends-at-its-line": {
        test: [
          "test/core/policy/startup/reading.test.js",
          "a comment or a value that ends in a backslash hides no line below it",
        ],
        failure: /one\/pre-push can be written/,
      },
      "shell-comment-ends-at-its-line": {
        test: [
          "test/core/policy/startup/reading.test.js",
          "a comment or a value that ends in a backslash hides no line below it",
        ],
        failure: /src\/sourced can be written/,
      },
      "system-git-config-read": {
        test: [
          "test/core/policy/startup/reading.test.js",
          "the system's git config and that in the environment count like the user's",
        ],
        failure: /system\/pre-push can be written/,
      },
      "long-file-warned": {
        test: [
          "test/core/policy/startup/reading.test.js",
          "of a file past the size limit the start is read, and the rest is a warning",
        ],
        failure: /no warning of \.bashrc/,
      },
      "mentioned-paths-stay-writable": {
        test: [
          "test/core/policy/startup/reading.test.js",
          "a job protects what it runs, and not what it backs up, cleans or writes to",
        ],
        failure: /src\/main\.c cannot be written/,
      },
    },
  },
];
