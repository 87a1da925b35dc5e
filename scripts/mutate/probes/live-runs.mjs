export default [
  {
    guarantee: "Another run cannot read a value of `--env NAME=VALUE` in `/proc`.",
    mechanism: "runcage overwrites its own command line before it does anything else.",
    limit: "It is readable while Node starts, and in the command line of a wrapper such as npx.",
    probes: {
      "env-value-hidden": {
        test: [
          "test/cli/command-line.test.js",
          "another program cannot read a value of --env in the supervisor's command line",
        ],
        failure: /not to contain 'made-up'/,
      },
    },
  },
  {
    guarantee: "`runcage stop --force` ends a run whose keeper does not answer, and the log says so.",
    mechanism: "It holds the keeper still, kills what is below it, and logs the end if the supervisor does not.",
    limit: "It needs the system's `ps`, and cannot end a process that hangs in the kernel.",
    probes: {
      "force-kills-processes": {
        test: ["test/cli/processes.test.js", "stop --force logs the end itself when the supervisor is stopped too"],
        failure: /to contain 'Killed/,
      },
      "forced-end-logged": {
        test: ["test/cli/processes.test.js", "stop --force logs the end itself when the supervisor is stopped too"],
        failure: /-\s+"killed"/,
      },
      "system-ps-only": {
        test: [
          "test/cli/processes.test.js",
          "ps --tree shows a run's processes under their parents, with the system's ps",
        ],
        failure: /expected true to be false/,
      },
    },
  },
  {
    guarantee: "What a crash leaves in `stateDir` costs later runs neither memory nor entries, and does not pile up.",
    mechanism: "A long line of the log is held only if its hash fits. Each start removes stale records of live runs.",
    limit: "A record from another pid namespace stays until the next boot.",
    probes: {
      "long-line-not-held": {
        test: ["test/core/audit/long-lines.test.js", "a huge torn line is passed over and cut off in little memory"],
        failure: /peak memory/,
      },
      "torn-line-not-held": {
        test: ["test/core/audit/long-lines.test.js", "a huge torn line is passed over and cut off in little memory"],
        failure: /peak memory/,
      },
      "long-entry-kept": {
        test: [
          "test/core/audit/long-lines.test.js",
          "an entry of several megabytes is kept, read and verified, also when its newline was lost",
        ],
        failure: /-\s+"start"/,
      },
      "stale-records-swept": {
        test: [
          "test/core/audit/sweep.test.js",
          "a later run removes the records of killed runs, torn ones too, and no others",
        ],
        failure: /\+\s+"killed"/,
      },
      "fresh-record-kept": {
        test: [
          "test/core/audit/sweep.test.js",
          "a later run removes the records of killed runs, torn ones too, and no others",
        ],
        failure: /-\s+"\.runcage-/,
      },
    },
  },
];
