const READERS = "src/policy/readers";
const TEXTS = "src/policy/whole-text.ts";
const reading = (title) => ["test/enforcement/startup-reading.test.js", title];
const BACKSLASH = reading("a comment or a value that ends in a backslash hides no line below it");

export default [
  {
    guarantee: "Start-up files, units and git configs are read as their programs read them, or a warning says not.",
    mechanism: "Each format has a reader that takes one pass. A file past a limit is the warning `STARTUP_UNREAD`.",
    limit: "What only the unread part names is not protected.",
    probes: {
      "git-comment-ends-at-its-line": {
        edits: [[`${READERS}/git-config.ts`, "REST_OF_LINE = /[^\\n]*/y", "REST_OF_LINE = /(?:\\\\\\n|[^\\n])*/y"]],
        test: BACKSLASH,
        failure: /one\/pre-push can be written/,
      },
      "shell-comment-ends-at-its-line": {
        edits: [[`${READERS}/shell.ts`, "REST_OF_LINE = /[^\\n]*/y", "REST_OF_LINE = /(?:\\\\\\n|[^\\n])*/y"]],
        test: BACKSLASH,
        failure: /src\/sourced can be written/,
      },
      "system-git-config-read": {
        edits: [["src/policy/git/user-config.ts", "...system, "]],
        test: reading("the system's git config and that in the environment count like the user's"),
        failure: /system\/pre-push can be written/,
      },
      "long-file-warned": {
        edits: [[TEXTS, "bytes.length <= FILE_BYTES", "true"]],
        test: reading("of a file past the size limit the start is read, and the rest is a warning"),
        failure: /no warning of \.bashrc/,
      },
      "mentioned-paths-stay-writable": {
        edits: [
          [`${READERS}/programs.ts`, "  tell(listener, call, paths);", "  tell(listener, call, call.args.flat());"],
        ],
        test: reading("a job protects what it runs, and not what it backs up, cleans or writes to"),
        failure: /src\/main\.c cannot be written/,
      },
    },
  },
];
