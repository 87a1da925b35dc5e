const source = (name) => `src/sdks/${name}.ts`;
const test = (title) => ["test/agents/sdks.test.js", title];
const ACCEPTED = /to throw an error/;

export default [
  {
    guarantee: "An agent that its SDK starts is caged, and an option that would get past the cage is an error.",
    mechanism: "`cagedOptions` checks the options, and turns each process that the SDK asks for into a run.",
    limit: "The program's own callbacks, and the servers in `uncagedServers`, run in its process.",
    probes: {
      "sdk-environment-empty": {
        edits: [[source("claude-agent-sdk"), " env: {},"]],
        test: test(
          "Claude's process is caged, has its streams and its exit code, and none of this process's variables",
        ),
        failure: /not to contain/,
      },
      "sdk-uncaged-servers": {
        edits: [[source("claude-agent-sdk"), "uncagedServers.includes(name)", "true"]],
        test: test("Claude's options are refused, naming uncagedServers"),
        failure: ACCEPTED,
      },
      "sdk-arguments-listed": {
        edits: [[source("codex-arguments"), "checkFlag(word, value);", "continue;"]],
        test: test("Codex's --sandbox read-only is refused"),
        failure: ACCEPTED,
      },
      "sdk-config-file-closed": {
        edits: [[source("codex-sdk"), "sourceOf(config)?.file", "undefined"]],
        test: test("Codex's launcher keeps the key and the config's file from the run"),
        failure: /not to match/,
      },
      "sdk-turn-ends-with-program": {
        edits: [[source("codex-launcher"), "process.ppid !== parent", "false"]],
        test: test("Codex's launcher ends a silent turn when the SDK's program dies"),
        failure: /the turn goes on/,
      },
    },
  },
];
