export default [
  {
    guarantee: "A feature that is missing or fails never widens the cage, and never costs a run its report.",
    mechanism:
      "Holes come from the core alone. A feature can only ask to read, and a failure after the run is a warning.",
    limit: "A feature runs in the supervisor, with the user's rights.",
    probes: {
      "missing-workspace-refused": {
        test: [
          "test/core/run/feature.test.js",
          "a run that asks for a checkout does not get the user's workspace instead",
        ],
        failure: /resolved/,
      },
      "failed-finish-is-told": {
        test: ["test/core/run/feature.test.js", "a feature that fails after the run costs no report, which says so"],
        failure: /REPORT_INCOMPLETE/,
      },
    },
  },
  {
    guarantee: "A call that the broker asks the supervisor about goes through only on a yes to that very question.",
    mechanism: "The call is parked and then judged afresh. Five seconds of silence, or 64 pending questions, are a no.",
    limit: "A parked caller takes no signal but one that kills it.",
    probes: {
      "no-is-a-refusal": {
        test: [
          "test/core/helper/questions.test.js",
          "a yes lets the call through, and a no or an answerer that throws is a denial",
        ],
        failure: /'connected', 'connected'/,
      },
      "answer-bound-to-subject": {
        test: ["test/core/helper/questions.test.js", "an answer holds only for the subject that was asked about"],
        failure: /the swapped connect's status/,
      },
      "silence-is-a-refusal": {
        test: ["test/core/helper/questions.test.js", "a stopped supervisor's silence is a refusal"],
        failure: /connected/,
      },
    },
  },
  {
    guarantee: "Output that could not be written is a failure, with its cause named.",
    mechanism: "The keeper notes the error: the outcome is `output-failed`, or, after the report, `flushed` rejects.",
    limit: "A reader that leaves is no failure. Output that goes straight to a terminal is the command's to check.",
    probes: {
      "lost-output-reported": {
        test: [
          "test/core/run/lost-output.test.js",
          "a full disk under stdout is the outcome output-failed, with its cause",
        ],
        failure: /"outcome": "exited"/,
      },
      "late-loss-reported": {
        test: [
          "test/core/run/lost-output.test.js",
          "output that is lost after the report was signed fails the command line too",
        ],
        failure: /to match .*OUTPUT_FAILED/,
      },
    },
  },
  {
    guarantee: "A supervisor that is stopped holds up no other run, and cannot fork the audit log's chain.",
    mechanism: "The helper takes the lock and writes, and only if the log is still as the supervisor read it.",
    limit: "Another program that holds the lock is waited for, for up to a minute.",
    probes: {
      "stale-entry-dropped": {
        test: [
          "test/core/audit/stopped.test.js",
          "an entry that was overtaken is written anew, and the lock kept for that is not kept for long",
        ],
        failure: /whether the stale entry was written/,
      },
      "log-lock-given-up": {
        test: [
          "test/core/audit/stopped.test.js",
          "an entry that was overtaken is written anew, and the lock kept for that is not kept for long",
        ],
        failure: /the status of a wait for the lock/,
      },
    },
  },
  {
    guarantee: "The signed plan digest covers where injected keys go.",
    mechanism: "A run and `plan` start from one description, whose routes are part of the plan.",
    limit: "The keys themselves are not covered.",
    probes: {
      "routes-signed": {
        test: ["test/inspect/spec.test.js", "the signed plan digest depends on where a key goes, and not on the key"],
        failure: /the digest for another origin/,
      },
    },
  },
];
