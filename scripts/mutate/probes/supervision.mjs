export default [
  {
    guarantee: "Every descendant ends when the command does or the time is up, even one that holds the pipes.",
    mechanism: "The keeper is a subreaper that owns the deadline, and kills until it has no descendant left.",
    limit: "A process that is stuck in the kernel ends only when it comes back, and the report warns of it.",
    probes: {
      "deadline-kept": {
        test: [
          "test/native/supervision.test.js",
          "a timeout ends every descendant, and returns though one holds the pipes",
        ],
        failure: /expected 'exited' to be 'timeout'/,
      },
      "descendants-killed": {
        test: ["test/native/supervision.test.js", "an abort sends SIGTERM first, and SIGKILL to what ignores it"],
        failure: /\+\s+"daemon": \{/,
      },
    },
  },
  {
    guarantee: "Stdout and stderr together are cut at the output limit, and the run ends there.",
    mechanism: "The keeper relays both through fixed buffers, and counts.",
    limit: "What the run writes to files or to `/dev/tty` is not counted.",
    probes: {
      "output-cut": {
        test: [
          "test/native/supervision.test.js",
          "output is cut at the limit, stdout and stderr together, while the command runs",
        ],
        failure: /\+\s+"bytes": \d{6,}/,
      },
      "output-limit-stops": {
        test: [
          "test/native/supervision.test.js",
          "output is cut at the limit, stdout and stderr together, while the command runs",
        ],
        failure: /"soon": false/,
      },
    },
  },
  {
    guarantee: "An abort, SIGTERM, SIGINT or the supervisor's death ends the whole run: SIGTERM first, then SIGKILL.",
    mechanism: "The keeper stops the run when it is told to, or when its control channel closes.",
    limit: "The grace is one second. On a terminal, Ctrl-C is the command's to handle.",
    probes: {
      "sigterm-first": {
        test: ["test/native/supervision.test.js", "an abort sends SIGTERM first, and SIGKILL to what ignores it"],
        failure: /-\s+"exitCode": 3/,
      },
      "supervisor-death-ends-run": {
        test: ["test/native/supervision.test.js", "the supervisor's death ends the run and removes its files"],
        failure: /state: .* to be undefined/,
      },
    },
  },
  {
    guarantee: "Input that could not be delivered is the outcome `stdin-failed`, and output is decoded whole.",
    mechanism: "The supervisor watches the input pipe, and joins the chunks before it decodes them.",
    limit: "Input that fits the pipe's buffer counts as delivered, whether it is read or not.",
    probes: {
      "lost-input-reported": {
        test: ["test/native/supervision.test.js", "input that could not be delivered is the outcome stdin-failed"],
        failure: /expected 'exited' to be 'stdin-failed'/,
      },
      "output-decoded-once": {
        test: ["test/native/supervision.test.js", "a character that is split across chunks survives"],
        failure: /\ufffd/,
      },
    },
  },
  {
    guarantee: "A missing, damaged or mismatched helper stops the run. There is no uncaged path.",
    mechanism:
      "Its digest is compared with the build's, and its protocol version with the supervisor's (`HELPER_INVALID`).",
    limit: "The digest lies beside the helper, so it finds damage and not a forgery.",
    probes: {
      "helper-digest-checked": {
        test: ["test/core/helper/helper.test.js", "a helper that is damaged stops the run"],
        failure: /instead of rejecting/,
      },
      "helper-version-checked": {
        test: ["test/core/helper/helper.test.js", "a helper that is of another version stops the run"],
        failure: /\+\s+"code": "LANDLOCK_UNAVAILABLE"/,
      },
    },
  },
];
