export default [
  {
    guarantee: "An agent that its SDK starts is caged, and an option that would get past the cage is an error.",
    mechanism: "`cagedOptions` checks the options, and turns each process that the SDK asks for into a run.",
    limit: "The program's own callbacks, and the servers in `uncagedServers`, run in its process.",
    probes: {
      "sdk-environment-empty": {
        test: [
          "test/sdks/sdks.test.js",
          "Claude's process is caged, has its streams and its exit code, and none of this process's variables",
        ],
        failure: /not to contain/,
      },
      "sdk-uncaged-servers": {
        test: ["test/sdks/sdks.test.js", "Claude's options are refused, naming uncagedServers"],
        failure: /to throw an error/,
      },
      "sdk-arguments-listed": {
        test: ["test/sdks/sdks.test.js", "Codex's --sandbox read-only is refused"],
        failure: /to throw an error/,
      },
      "sdk-config-file-closed": {
        test: ["test/sdks/sdks.test.js", "Codex's launcher keeps the key and the config's file from the run"],
        failure: /not to match/,
      },
      "sdk-turn-ends-with-program": {
        test: ["test/sdks/sdks.test.js", "Codex's launcher ends a silent turn when the SDK's program dies"],
        failure: /the turn goes on/,
      },
      "sdk-turn-needs-program": {
        test: [
          "test/sdks/sdks.test.js",
          "Codex's launcher starts no turn for a program that died before it had loaded",
        ],
        failure: /the turn ran/,
      },
    },
  },
];
