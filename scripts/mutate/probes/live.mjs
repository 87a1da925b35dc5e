export default [
  {
    guarantee: "Refusals are told while the run lasts, each on a line that the run cannot forge.",
    mechanism: "The broker holds a refused call until it is written down. Each rule has a ration of its own.",
    limit: "A supervisor that is stopped is waited for one second. Beyond a rule's ration, its refusals go untold.",
    probes: {
      "denial-written-first": {
        test: [
          "test/core/run/live/denials.test.js",
          "a refusal is in the file as soon as the refused call has returned, though the supervisor is busy",
        ],
        failure: /the file's last line/,
      },
      "denial-escaped": {
        test: [
          "test/core/run/live/denials.test.js",
          "a path that the run chose stays on one line, and out of the audit log",
        ],
        failure: /to contain/,
      },
      "ration-for-each-rule": {
        test: [
          "test/core/run/live/denials.test.js",
          "a flood of refusals does not silence the next, though the report has no room for it",
        ],
        failure: /lines about the secret/,
      },
    },
  },
  {
    guarantee: "Only a program outside the cage gives a live run a host, and each grant is on record.",
    mechanism: "The supervisor listens on a Unix socket, checks the request, and logs it before it applies.",
    limit: "Any program of the same user outside a cage can ask.",
    probes: {
      "no-run-asks": {
        test: ["test/core/run/live/allow.test.js", "a run with {} reaches no supervisor's socket"],
        failure: /connected/,
      },
      "request-checked": {
        test: [
          "test/core/run/live/allow.test.js",
          "the supervisor checks a request itself, and takes all of it or none",
        ],
        failure: /the answer/,
      },
      "grant-logged": {
        test: [
          "test/core/run/live/allow.test.js",
          "approve is asked once about a host or a local port, and only a yes is a grant",
        ],
        failure: /the log's grants/,
      },
    },
  },
  {
    guarantee: "A run cannot pick which entry of `projects` the next one gets, and saving one loses no edit.",
    mechanism:
      "Names are compared through no link, and the outermost checkout counts. A save looks again before it renames.",
    limit: "An editor that saves in the instant between that look and the rename is overwritten.",
    probes: {
      "outermost-project": {
        test: ["test/core/config/projects.test.js", "a .git that a run left neither picks an entry nor drops one"],
        failure: /the settings/,
      },
      "project-by-no-link": {
        test: ["test/core/config/projects.test.js", "an entry that is named through a link only narrows"],
        failure: /the settings/,
      },
      "save-looks-again": {
        test: [
          "test/core/config/projects.test.js",
          "an editor's save during an edit is not lost, nor the mode or a comment that is no UTF-8",
        ],
        failure: /the file/,
      },
    },
  },
];
