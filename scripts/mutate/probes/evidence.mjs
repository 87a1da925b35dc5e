export default [
  {
    guarantee: "No run starts without its audit entry, and the log holds no prompt, output, argument or secret.",
    mechanism:
      "The entry is appended before the command starts (`AUDIT_FAILED`), and has counts and digests in place of text.",
    limit: "The log names the program and the workspace.",
    probes: {
      "audit-entry-required": {
        test: ["test/core/audit/log.test.js", "a run is refused when the log is a directory"],
        failure: /instead of rejecting/,
      },
      "log-not-followed": {
        test: ["test/core/audit/log.test.js", "a run is refused when the log is a link"],
        failure: /instead of rejecting/,
      },
      "log-without-arguments-digest": {
        test: ["test/cli/evidence.test.js", "the digest of the arguments is in the report, and not in the log"],
        failure: /not to contain/,
      },
      "log-without-arguments": {
        test: [
          "test/core/audit/log.test.js",
          "no argument, denied target, host, planted path or warning text reaches the log",
        ],
        failure: /not to (contain|match)[^]*"argv"/,
      },
      "log-without-targets": {
        test: [
          "test/core/audit/log.test.js",
          "no argument, denied target, host, planted path or warning text reaches the log",
        ],
        failure: /not to (contain|match)[^]*"target"/,
      },
      "no-digest-of-secret": {
        test: ["test/core/audit/gather.test.js", "a command that leads to a secret gets no digest"],
        failure: /sha256:/,
      },
    },
  },
  {
    guarantee: "A changed report, and a changed, removed or reordered log entry, are found.",
    mechanism: "Reports are signed, and each entry holds the digest of the one before.",
    limit: "The user's own account, outside any cage, can read the key and write a new chain.",
    probes: {
      "missing-log-not-intact": {
        test: [
          "test/cli/evidence.test.js",
          "a missing or emptied log is not intact, and a rotated one can be read and checked",
        ],
        failure: /to match object/,
      },
      "changed-entry-found": {
        test: ["test/core/audit/log.test.js", "the chain check finds a changed entry, also after later runs"],
        failure: /expected \[ true, undefined \]/,
      },
      "removed-entry-found": {
        test: ["test/core/audit/log.test.js", "the chain check finds a removed entry, also after later runs"],
        failure: /expected \[ true, undefined \]/,
      },
      "report-requirements-met": {
        test: [
          "test/cli/evidence.test.js",
          "a report passes only for the command, commit, status and label that it had",
        ],
        failure: /to match object/,
      },
      "empty-command-refused": {
        test: [
          "test/cli/evidence.test.js",
          "a report passes only for the command, commit, status and label that it had",
        ],
        failure: /to match object/,
      },
      "changed-report-found": {
        test: ["test/core/audit/verify.test.js", "a report with another exit code does not verify"],
        failure: /expected \{ ok: true/,
      },
    },
  },
  {
    guarantee: "`runcage stop` signals a run's keeper, and never a process that has its pid later.",
    mechanism: "The record of a live run holds the keeper's start time.",
    limit: "It sees only the runs of its own `stateDir`.",
    probes: {
      "stale-pid-ignored": {
        test: [
          "test/core/audit/live.test.js",
          "a record from an earlier process never signals the process that has its pid now",
        ],
        failure: /\+\s+"ended": true/,
      },
    },
  },
  {
    guarantee: "A damaged record in `stateDir` costs no run its report, and is never passed over in silence.",
    mechanism:
      "Each record is checked against its kind's schema. A damaged one is moved to `damaged/`, and the next report has `STATE_DAMAGED`.",
    limit: "The signing key and the audit log are never set aside: no run starts while either cannot be used.",
    probes: {
      "damage-told": {
        test: [
          "test/core/audit/sweep.test.js",
          "a later run removes the records of killed runs, torn ones too, and no others",
        ],
        failure: /STATE_DAMAGED/,
      },
      "damaged-record-refused": {
        test: ["test/core/state/records.test.js", "a kind that refuses leaves a damaged record where it is"],
        failure: /to throw/,
      },
    },
  },
  {
    guarantee: "An exclusive lease on something in `stateDir` has one holder at a time.",
    mechanism: "It is a `flock`, which counts only if the locked file still has its name.",
    limit: "A holder that is stopped keeps its lease.",
    probes: {
      "lease-on-removed-file": {
        test: ["test/core/state/lease.test.js", "a waiter whose lock file was removed meanwhile holds the new one"],
        failure: /expected true to be false/,
      },
    },
  },
];
